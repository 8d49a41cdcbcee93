export interface Size {
  width: number;
  height: number;
}

/** Model providers refuse or shrink images beyond about this size, so more only costs time and tokens. */
export const MAX_IMAGE_EDGE = 2000;
/** 5 MiB once it is base64. */
export const MAX_IMAGE_BYTES = 3.75 * 1024 * 1024;

/** The picture formats that every provider reads. */
export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** The largest size of the same shape that has no edge longer than `edge`. Never enlarges. */
export function fitWithin({ width, height }: Size, edge: number): Size {
  const scale = Math.min(1, edge / Math.max(width, height));
  return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
}
