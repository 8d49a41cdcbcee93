import { fitWithin, IMAGE_TYPES, MAX_IMAGE_BYTES, MAX_IMAGE_EDGE } from "../../core/composer/image-size.ts";

const THUMBNAIL_EDGE = 40;

/** Returns the image as it is if agents can take it, and otherwise a smaller PNG or JPEG of it. */
export async function scaleImage(image: Blob): Promise<Blob> {
  const { context, shrunk } = await draw(image, MAX_IMAGE_EDGE);
  if (!shrunk && image.size <= MAX_IMAGE_BYTES && IMAGE_TYPES.includes(image.type)) return image;
  const { canvas } = context;
  // PNG keeps the text of a screenshot sharp; a photograph is too large that way.
  if (image.type !== "image/jpeg") {
    const png = await canvas.convertToBlob({ type: "image/png" });
    if (png.size <= MAX_IMAGE_BYTES) return png;
  }
  // JPEG would turn what is transparent black.
  context.globalCompositeOperation = "destination-over";
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.8 });
}

export async function thumbnailOf(image: Blob): Promise<Blob> {
  return (await draw(image, THUMBNAIL_EDGE)).context.canvas.convertToBlob({ type: "image/png" });
}

async function draw(
  image: Blob,
  edge: number,
): Promise<{ context: OffscreenCanvasRenderingContext2D; shrunk: boolean }> {
  const bitmap = await createImageBitmap(image);
  const { width, height } = fitWithin(bitmap, edge);
  const shrunk = width < bitmap.width || height < bitmap.height;
  const context = new OffscreenCanvas(width, height).getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return { context, shrunk };
}
