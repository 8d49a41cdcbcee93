import assert from "node:assert/strict";
import { closeSync, existsSync, openSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { blockAttachment } from "../../src/host/composer/attachments.ts";
import { noDocuments } from "../../src/host/files/documents.ts";
import { createFileService } from "../../src/host/files/file-service.ts";
import { FileNames, isSameFile } from "../../src/platform/file-identity.ts";
import { JournalWriter } from "../../src/platform/journal.ts";
import { lockJournal, ownerIsDead } from "../../src/platform/journal-lock.ts";
import { readJournal } from "../../src/platform/journal-reader.ts";
import { isInsideFolders } from "../../src/platform/real-path.ts";
import { replaceFile, writeInPlace } from "../../src/platform/write-file.ts";
import { folder, startHost } from "./support.ts";

const otherDriveCase = (path) => path[0].toLowerCase() + path.slice(1);

describe("paths", () => {
  const root = folder({ "Src/Büro.ts": "a", "Src/other.ts": "b" });
  const file = join(root, "Src", "Büro.ts");
  const spellings = [
    otherDriveCase(file),
    file.toUpperCase(),
    file.replaceAll("\\", "/"),
    `${root}\\Src\\..\\src\\büro.TS`,
  ];

  test("a file is the same in any case, with either drive letter and either slash", () => {
    for (const spelling of spellings) assert.ok(isSameFile(file, spelling), spelling);
    assert.ok(isSameFile(join(root, "New.ts"), join(otherDriveCase(root), "NEW.ts")));
    assert.ok(!isSameFile(file, join(root, "Src", "other.ts")));
  });

  test("it keeps the name under which it was first seen", () => {
    const names = new FileNames();
    assert.deepEqual(
      [names.of(file), names.of(otherDriveCase(file)), names.of(file.toUpperCase())],
      [file, file, file],
    );
  });

  test("every spelling is inside its folder, and a neighbour or another drive is not", async () => {
    for (const spelling of spellings) assert.ok(await isInsideFolders(spelling, [otherDriveCase(root)]), spelling);
    assert.ok(!(await isInsideFolders(`${root}-2\\a.ts`, [root])));
    assert.ok(!(await isInsideFolders(join(root, "..", "a.ts"), [root])));
    assert.ok(!(await isInsideFolders(`Z${file.slice(1)}`, [root]).catch(() => false)));
  });

  test("an attached file comes back from its address", () => {
    const { source } = blockAttachment({ type: "resource", uri: pathToFileURL(file).href, text: "a" });
    assert.deepEqual(source, { kind: "file", path: file });
  });
});

describe("writing", () => {
  /** libuv's flag for opening a file that nobody else may open, as a virus scanner does. */
  const EXCLUSIVE = 0x10000000;
  function hold(path) {
    const handle = openSync(path, EXCLUSIVE);
    setTimeout(() => closeSync(handle), 400);
  }

  test("replacing a file waits while another program holds it, and leaves no temporary file", async () => {
    const root = folder({ "a.json": "old", "b.json": "new" });
    hold(join(root, "a.json"));
    assert.throws(() => renameSync(join(root, "b.json"), join(root, "a.json")), /EPERM|EBUSY/);
    await replaceFile(join(root, "a.json"), "new");
    assert.deepEqual([readFileSync(join(root, "a.json"), "utf8"), readdirSync(root)], ["new", ["a.json", "b.json"]]);
  });

  test("writing in place waits too", async () => {
    const file = join(folder({ "a.txt": "the old text" }), "a.txt");
    hold(file);
    assert.throws(() => writeFileSync(file, "new"), /EPERM|EBUSY/);
    await writeInPlace(file, Buffer.from("new"));
    assert.equal(readFileSync(file, "utf8"), "new");
  });

  test("an agent's write waits for a held file, and keeps its BOM and CRLF", async () => {
    const file = join(folder({ "a.txt": "\uFEFFone\r\n" }), "a.txt");
    const files = createFileService({ documents: noDocuments });
    hold(file);
    await files.write(otherDriveCase(file).replaceAll("\\", "/"), "one\ntwo\n");
    assert.equal(readFileSync(file, "utf8"), "\uFEFFone\r\ntwo\r\n");
  });
});

describe("the journal", () => {
  const options = { waitMs: 0, onLost: () => assert.fail("The lock was lost.") };

  test("goes on after a torn line, and is read while it is open", async () => {
    const path = join(folder({ "j.jsonl": '{"n":1}\r\n{"n":' }), "j.jsonl");
    const writer = new JournalWriter(path);
    writer.append(['{"n":"é"}', '{"n":3}']);
    await writer.flush({ durable: true });
    assert.deepEqual((await Array.fromAsync(readJournal(path))).flat(), [{ n: 1 }, { n: "é" }, { n: 3 }]);
    await writer.close();
  });

  test("its lock keeps out a second window, and is free at once when the first is killed", async () => {
    const path = join(folder(), "j.jsonl");
    const { host } = await startHost(path);
    assert.equal(await lockJournal(path, options), undefined);
    process.kill(host.pid, "SIGKILL");
    await host.exited;
    assert.ok(await ownerIsDead(path));
    const unlock = await lockJournal(path, options);
    await unlock();
    assert.ok(!existsSync(`${path}.lock`));
  });
});
