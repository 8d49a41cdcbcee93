import { expect, test } from "vitest";
import { FileIndex } from "../../src/host/context/file-index.ts";

const indexOf = (names, root = "/project/") => FileIndex.of(names.map((shown) => ({ shown, path: root + shown })));
const found = (index, query) => index.search(query, 5).map((match) => match.shown);

test("a match in the name comes before a match in the folders", async () => {
  const index = await indexOf(["session/a/b.ts", "src/deep/down/here/session.ts", "readme.md"]);
  expect(found(index, "session.ts")[0]).toBe("src/deep/down/here/session.ts");
  expect(found(index, "zzz")).toEqual([]);
});

test("each folder is found once, with its own path", async () => {
  const matches = (await indexOf(["src/my café/a.ts", "src/my café/b.ts"])).search("cafe/", 5);
  expect(matches.filter((match) => match.isFolder)).toMatchObject([
    { shown: "src/my café", path: "/project/src/my café" },
  ]);
});

test("paths may be typed with backslashes or a leading dot", async () => {
  const index = await FileIndex.of([{ shown: "src/app/main.ts", path: "C:\\work\\src\\app\\main.ts" }]);
  expect(found(index, "app\\main")).toEqual(["src/app/main.ts"]);
  expect(index.search("./src/app", 1)).toMatchObject([{ path: "C:\\work\\src\\app", isFolder: true }]);
});

test("one file is found among 50,000 by the first letters of its words", async () => {
  const names = Array.from({ length: 50_000 }, (_, i) => `packages/p${i % 500}/src/module${i}.ts`);
  expect(found(await indexOf([...names, "packages/p7/src/PaymentRetryQueue.ts"]), "payretq")).toEqual([
    "packages/p7/src/PaymentRetryQueue.ts",
  ]);
});
