import fc from "fast-check";
import { expect, test } from "vitest";
import { MASK } from "../../src/base/mask.ts";
import { Masker } from "../../src/core/masker.ts";

function masking(...secrets) {
  const masker = new Masker();
  for (const secret of secrets) masker.remember(secret);
  return masker;
}

test("a secret is masked in text, and in the JSON text of a message that holds it", () => {
  const secret = fc.string({ minLength: 4 }).map((middle) => `sk-${middle}-1`);
  fc.assert(
    fc.property(secret, (key) => {
      expect(masking(key).text(`<${key}> <${key}>`)).toBe(`<${MASK}> <${MASK}>`);
      expect(masking(key).text(JSON.stringify({ key }))).toBe(`{"key":"${MASK}"}`);
    }),
    { seed: 1 },
  );
});

test("a secret that begins with another is masked whole", () => {
  expect(masking("sk-12345", "sk-12345-678").text("sk-12345-678")).toBe(MASK);
});

test("a JSON value is masked in a copy, and parts without a secret are shared", () => {
  const value = { list: [1, null, "a sk-12345 b"], other: { text: "plain" } };
  const masked = masking("sk-12345").json(value);
  expect(masked).toEqual({ list: [1, null, `a ${MASK} b`], other: { text: "plain" } });
  expect(value.list[2]).toBe("a sk-12345 b");
  expect(masked.other).toBe(value.other);
});

test("ordinary environment values stay readable, and a bearer token is masked on its own", () => {
  const masker = new Masker();
  masker.rememberValues({
    DEBUG: "1",
    NODE_ENV: "production",
    PROJECT: "shop-backend",
    REGION: "eu-west-1",
    ROOT: "/srv/project",
    DB_PASSWORD: "swordfish",
    DSN: "postgres://a:b@db",
    Authorization: "Bearer abc.def.ghi",
  });
  expect(masker.text("1 production shop-backend eu-west-1 /srv/project swordfish postgres://a:b@db abc.def.ghi")).toBe(
    `1 production shop-backend eu-west-1 /srv/project ${MASK} ${MASK} ${MASK}`,
  );
});

test("a secret is masked wherever a stream cuts it, and no other text is lost", () => {
  const text = "sk sk-1 key=sk-sk-12345, again sk-sk-12345 and sk-sk";
  fc.assert(
    fc.property(fc.array(fc.nat(text.length)), (cuts) => {
      const ends = [0, ...cuts.sort((a, b) => a - b), text.length];
      const pieces = ends.slice(1).map((end, index) => text.slice(ends[index], end));
      expect(masking("sk-sk-12345").pieces(pieces).join("")).toBe(`sk sk-1 key=${MASK}, again ${MASK} and sk-sk`);
    }),
    { seed: 1 },
  );
});
