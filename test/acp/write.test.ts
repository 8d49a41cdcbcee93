import { expect, test } from "vitest";
import { linkAsText, mediaBesideResources } from "../../src/acp/write.ts";

test.each([
  ["file:///home/a%20b/caf%C3%A9", "/home/a b/café"],
  ["file:///C:/a%20b", "C:/a b"],
  ["file://server/share/a", "//server/share/a"],
  ["file:///100%", "/100%"],
])("a link to %s is spelt as the path %s", (uri, path) => {
  expect(linkAsText({ type: "link", uri, name: "a" }).text.trim()).toBe(`Attached: ${path}`);
});

test("an image becomes a resource only beside another", () => {
  const image = { type: "image", mimeType: "image/png", data: "AA==" };
  const file = { type: "resource", uri: "file:///a", text: "a" };
  expect(mediaBesideResources([image])).toEqual([image]);
  expect(mediaBesideResources([image, file])).toMatchObject([{ ...image, type: "resource" }, file]);
});
