/**
 * For each created file, the deleted one that it was made from. As for git, that is the most similar one, if they share
 * at least half of their text. Each file comes with its lines.
 */
export function findRenames<File>(
  deleted: ReadonlyMap<File, readonly string[]>,
  created: ReadonlyMap<File, readonly string[]>,
): Map<File, File> {
  const holders = new Map<string, File[]>();
  const sizes = new Map<File, number>();
  for (const [file, lines] of deleted) {
    const distinct = new Set(lines);
    sizes.set(file, sizeOf(distinct));
    for (const line of distinct) holders.get(line)?.push(file) ?? holders.set(line, [file]);
  }
  const renames = new Map<File, File>();
  for (const [file, lines] of created) {
    const distinct = new Set(lines);
    const shared = new Map<File, number>();
    for (const line of distinct)
      for (const source of holders.get(line) ?? []) shared.set(source, (shared.get(source) ?? 0) + line.length);
    const size = sizeOf(distinct);
    let best = 0;
    for (const [source, count] of shared) {
      const similarity = count / Math.max(size, sizes.get(source) ?? 0);
      if (similarity < 0.5 || similarity <= best) continue;
      best = similarity;
      renames.set(file, source);
    }
  }
  return renames;
}

function sizeOf(lines: ReadonlySet<string>): number {
  return [...lines].reduce((sum, { length }) => sum + length, 0);
}
