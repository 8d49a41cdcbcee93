import { fitWithin, IMAGE_TYPES, MAX_IMAGE_BYTES, MAX_IMAGE_EDGE } from "../../core/composer/image-size.ts";

/** Returns the image as it is if agents can take it, and otherwise a smaller PNG or JPEG of it. */
export async function scaleImage(image: Blob): Promise<Blob> {
  const bitmap = await createImageBitmap(image);
  try {
    const { width, height } = fitWithin(bitmap, MAX_IMAGE_EDGE);
    const fits = width === bitmap.width && height === bitmap.height && image.size <= MAX_IMAGE_BYTES;
    if (fits && IMAGE_TYPES.includes(image.type)) return image;

    const canvas = new OffscreenCanvas(width, height);
    const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
    context.imageSmoothingQuality = "high";
    context.drawImage(bitmap, 0, 0, width, height);
    // PNG keeps the text of a screenshot sharp; a photograph is too large that way.
    if (image.type !== "image/jpeg") {
      const png = await canvas.convertToBlob({ type: "image/png" });
      if (png.size <= MAX_IMAGE_BYTES) return png;
    }
    // JPEG would turn what is transparent black.
    context.globalCompositeOperation = "destination-over";
    context.fillStyle = "white";
    context.fillRect(0, 0, width, height);
    return await canvas.convertToBlob({ type: "image/jpeg", quality: 0.8 });
  } finally {
    bitmap.close();
  }
}
