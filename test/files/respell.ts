import fs from "node:fs";

/** Makes `other` another spelling of a folder. A disk that ignores case and Unicode form does so by itself. */
export function respell(folder, other) {
  if (!fs.existsSync(other)) fs.symlinkSync(folder, other, "dir");
}
