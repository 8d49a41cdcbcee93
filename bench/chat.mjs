// The installed package against the least that a client can do, in turns, in one real editor.
// Arguments name the parts to run; without any, all run.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { startClients } from "./chat/clients.mjs";

const PACED = "paced 1000 10";
const MOST_ELEMENTS = 3000;

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
const median = (runs, pick) => quantile(runs.map(pick), 0.5);
const time = (run) => run.time;
const lag = (run) => quantile(run.lags, 0.95);
const ms = (value) => `${Math.round(value).toLocaleString("en")} ms`;
const judged = (text, met) => (met ? text : `${text}, missed`);
const ratio = (value, base, target) => judged((value / base).toFixed(1), value / base <= target);
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

function table(...headings) {
  console.log();
  row(...headings);
  row(...headings.map(() => "---"));
}

function elements(runs) {
  const most = Math.max(...runs.map((run) => run.elements));
  return judged(most.toLocaleString("en"), most <= MOST_ELEMENTS);
}

/** Calls each function in turn, `rounds` times over, and gives the results of each. */
async function inTurns(rounds, ...calls) {
  const results = calls.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, call] of calls.entries()) results[index].push(await call());
  }
  return results;
}

const compare = (rounds, workload, options) =>
  inTurns(
    rounds,
    () => clients.baseline(workload, options),
    () => clients.ours(workload, options),
  );

/** Each client has windows of its own, so that neither warms the editor for the other. */
const compareInNewWindows = (rounds, use) =>
  inTurns(rounds, ...["baseline", "ours"].map((client) => () => clients.inNewWindow(() => use(client))));

function timesRow(name, [base, ours], target) {
  const [floor, taken] = [median(base, time), median(ours, time)];
  row(name, ms(floor), ms(taken), ratio(taken, floor, target), target);
}

async function withBusyCores(run) {
  const workers = Array.from({ length: availableParallelism() }, () => new Worker("for (;;);", { eval: true }));
  try {
    return await run();
  } finally {
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}

const parts = {
  async throughput() {
    table("Workload (median of 5)", "Baseline", "ACP Host", "Ratio (at most 2)", "Most elements");
    for (const workload of ["burst 20000", "tools 10000", "history-2000"]) {
      const [base, ours] = await compare(5, workload);
      const [floor, taken] = [median(base, time), median(ours, time)];
      row(`\`${workload}\``, ms(floor), ms(taken), ratio(taken, floor, 2), elements(ours));
    }
  },

  async cold() {
    table("Three times in each of 3 new windows (median)", "Baseline", "ACP Host", "Ratio", "At most");
    const windows = await compareInNewWindows(3, async (client) => {
      const [tools] = await inTurns(3, () => clients[client]("tools 10000"));
      const [replays] = await inTurns(3, () => clients.replay[client]("history-2000"));
      return { tools, replays };
    });
    const runs = (pick) => windows.map((each) => each.flatMap(pick));
    timesRow(
      "The first three `tools 10000`",
      runs(({ tools }) => tools),
      1.5,
    );
    timesRow(
      "The very first of them",
      runs(({ tools }) => tools[0]),
      1.5,
    );
    timesRow(
      "Open Session to the last line of `history-2000`",
      runs(({ replays }) => replays),
      2,
    );
  },

  async opening() {
    table("In a new window (median of 7)", "An empty webview", "ACP Host", "Ratio", "At most");
    const runs = await compareInNewWindows(7, (client) => clients.opening[client]());
    timesRow("Open Chat to a composer that takes keys", runs, 1.5);
  },

  async growth() {
    table("Ten times the size (one run)", "Time", "Times (at most 12)", "Heap", "Times (at most 12)", "Most elements");
    for (const workload of ["burst 20000", "tools 10000", "history-2000"]) {
      const small = await clients.ours(workload, { memory: true });
      const large = await clients.ours(`${workload}0`, { memory: true });
      const heap = [`${large.memory.toFixed(0)} MB`, ratio(large.memory, small.memory, 12)];
      row(`\`${workload}0\``, ms(large.time), ratio(large.time, small.time, 12), ...heap, elements([large]));
    }
  },

  async images() {
    table("200 images of 1 MB (one run)", "Time", "Heap (under 50 MB)");
    const { time, memory } = await clients.ours("images 200", { memory: true });
    row("`images 200`", ms(time), judged(`${memory.toFixed(0)} MB`, memory < 50));
  },

  async paced() {
    const line = (name, [base, ours], pick, allowed = 0) => {
      const [floor, taken] = [median(base, pick), median(ours, pick)];
      row(name, ms(floor), ms(taken), ratio(taken, floor, Math.max(2, allowed / floor)));
    };
    table(`\`${PACED}\` (median of 3)`, "Baseline", "ACP Host", "Ratio (at most 2)");
    line("Lag at p95", await compare(3, PACED), lag);
    line("Lag at p95, all cores busy", await compare(3, PACED, { during: withBusyCores }), lag);
    const typing = await compare(3, PACED, { typing: true });
    line("Longest frame while typing (or at most 50 ms)", typing, (run) => run.longestFrame, 50);
    line("Longest delay of a key (or at most 50 ms)", typing, (run) => run.longestKey, 50);
    line("Lag at p95 in `paced 100 10`", await compare(3, "paced 100 10"), lag);
  },

  async sessions() {
    table(`\`${PACED}\` in each (median of 3)`, "Alone", "One of eight", "Ratio (at most 2)");
    const runs = await inTurns(
      3,
      () => clients.ours(PACED),
      () => clients.ours(PACED, { sessions: 8 }),
    );
    const [alone, crowded] = runs.map((each) => median(each, lag));
    row("The visible session's lag at p95", ms(alone), ms(crowded), ratio(crowded, alone, 2));
  },

  async relay() {
    const withRelay = (minutes, workload) => async () => {
      await clients.setOutliveMinutes(minutes);
      return clients.ours(workload);
    };
    table("The relay (median of 11)", "Without", "With", "Ratio (at most 1.1)");
    for (const workload of ["burst 20000", "tools 10000", "history-2000", PACED]) {
      const runs = await inTurns(11, withRelay(0, workload), withRelay(5, workload));
      const [off, on] = runs.map((each) => median(each, workload === PACED ? lag : time));
      row(`\`${workload}\``, ms(off), ms(on), judged((on / off).toFixed(2), on / off <= 1.1));
    }
  },

  async ready() {
    const withRelay = (minutes) => async () => {
      await clients.setOutliveMinutes(minutes);
      return clients.inNewWindow(clients.ready);
    };
    table("The relay, in a new window (median of 9)", "Without", "With", "Ratio (at most 1.1)");
    const [off, on] = (await inTurns(9, withRelay(0), withRelay(5))).map((each) => median(each, time));
    row("Open Chat to a ready session", ms(off), ms(on), judged((on / off).toFixed(2), on / off <= 1.1));
    await clients.setOutliveMinutes(undefined);
  },

  async huge() {
    table("One huge item (one run)", "Time", "Longest frame", "Longest delay of a key", "Most elements");
    const items = {
      "20 MB of command output": "output 20",
      "A diff of 100,000 lines": "diff 100000",
      "An open code fence of 100,000 lines": "fence 100000",
    };
    for (const [name, workload] of Object.entries(items)) {
      const run = await clients.ours(workload, { typing: true });
      row(name, ms(run.time), ms(run.longestFrame), ms(run.longestKey), elements([run]));
    }
  },
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
const unknown = chosen.find((name) => !Object.hasOwn(parts, name));
if (unknown) throw new Error(`There is no part "${unknown}". Choose from: ${Object.keys(parts).join(", ")}.`);

const clients = await startClients();
try {
  for (const name of chosen) {
    // The first run of each client in a window loads its code.
    await compare(1, "burst 500");
    await parts[name]();
  }
} finally {
  await clients.close();
}
