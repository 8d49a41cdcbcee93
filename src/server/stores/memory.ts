import type { HistoryEvent } from "../agent.ts";
import type { SessionRecord, SessionStore } from "./store.ts";

/** Keeps sessions until the process ends. */
export function memoryStore(): SessionStore {
  const records = new Map<string, SessionRecord>();
  const histories = new Map<string, HistoryEvent[]>();
  return {
    async create(record, history) {
      records.set(record.id, record);
      histories.set(record.id, [...history]);
    },
    get: async (id) => records.get(id),
    save: async (record) => void records.set(record.id, record),
    history: async (id) => [...(histories.get(id) ?? [])],
    beginTurn: async (id) => ({
      append: async (event) => void histories.get(id)?.push(event),
      end: async () => {},
    }),
    list: async () => [...records.values()],
    async delete(id) {
      records.delete(id);
      histories.delete(id);
    },
  };
}
