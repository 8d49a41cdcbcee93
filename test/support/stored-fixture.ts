import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";

/** Copies a store from test/fixtures to `store`. Its paths, which begin with /FOLDER, are moved to `folder`. */
export function copyStoredFixture(name, store, folder) {
  cpSync(join(import.meta.dirname, "../fixtures", name), store, { recursive: true });
  const inJson = (path) => JSON.stringify(path).slice(1, -1);
  for (const file of readdirSync(store, { recursive: true }).filter((file) => /\.jsonl?$/.test(file))) {
    const text = readFileSync(join(store, file), "utf8");
    const moved = text.replace(/\/FOLDER(\/?)/g, (_, slash) => inJson(slash ? folder + sep : folder));
    writeFileSync(join(store, file), moved);
  }
  return store;
}
