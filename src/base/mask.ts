/** Stands in a text where a secret was. */
export const MASK = "[secret]";
