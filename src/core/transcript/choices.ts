/** Which rows the person has opened or closed. A row's key starts with its entry's index. */
export class Choices extends Map<string, boolean> {
  /** For a thread that has this many more entries at its start. */
  movedBy(added: number): Choices {
    const moved = (key: string): string => key.replace(/^\d+/, (entry) => `${Number(entry) + added}`);
    return new Choices([...this].map(([key, open]) => [moved(key), open]));
  }
}

export function entryOf(key: string): number {
  return Number.parseInt(key, 10);
}

export function runKey(firstCall: number): string {
  return `${firstCall} run`;
}

export function leftKey(firstEntry: number): string {
  return `${firstEntry} left`;
}

export function workKey(firstEntry: number): string {
  return `${firstEntry} work`;
}
