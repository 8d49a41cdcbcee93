import * as z from "zod";
import type { Tool, ToolContext, ToolKind, ToolPreview, ToolResult } from "../agent.ts";

interface Definition<Input> {
  name: string;
  description: string;
  kind: ToolKind;
  needsApproval?: boolean;
  input: z.ZodType<Input>;
  preview(input: Input, context: ToolContext): ToolPreview | Promise<ToolPreview>;
  run(input: Input, context: ToolContext): Promise<ToolResult>;
}

/** A tool whose schema is both shown to the model and checked. */
export function defineTool<Input>({ input: schema, preview, run, ...about }: Definition<Input>): Tool {
  function parse(input: unknown): Input {
    const parsed = schema.safeParse(input);
    if (!parsed.success) throw new Error(`Wrong arguments for ${about.name}:\n${z.prettifyError(parsed.error)}`);
    return parsed.data;
  }
  return {
    ...about,
    inputSchema: z.toJSONSchema(schema, { io: "input", target: "draft-7" }),
    preview: (input, context) => preview(parse(input), context),
    run: (input, context) => run(parse(input), context),
  };
}

/** A cut can leave half of a character, which strict JSON parsers refuse. Encoding turns it into U+FFFD. */
export const wellFormed = (text: string): string => Buffer.from(text).toString();

export const textResult = (text: string): ToolResult => ({ parts: [{ type: "text", text: wellFormed(text) }] });
