import * as z from 'zod/mini';
import { shorten } from '../../base/text.ts';

/** What a person would look up after a failure. It is collected once, and each reporter draws it. */
export const EVIDENCE = z.object({
  kind: z.enum(['exchange', 'query', 'page', 'log', 'output', 'file', 'source']),
  title: z.string(),
  text: z.string(),
  /** Whether this excerpt of a log holds an error. */
  isError: z.optional(z.boolean()),
  /** The path of the whole log, or of the attached file. */
  path: z.optional(z.string()),
});
export type Evidence = z.infer<typeof EVIDENCE>;

/** Stores a file beside the plan's log, and returns the evidence that names it. */
export type KeepFile = (name: string, bytes: Buffer) => Evidence;
/** Collects evidence that takes time, such as a picture of a page. It is called only if the failure is recorded. */
export type LateEvidence = (keep: KeepFile) => Promise<Evidence[]>;

const LONGEST_TEXT = 16_000;

/** Masks the evidence before shortening it, so that no secret is cut in two. */
export function maskEvidence(evidence: Evidence, mask: (text: string) => string): Evidence {
  return { ...evidence, title: shorten(mask(evidence.title), 500), text: shorten(mask(evidence.text), LONGEST_TEXT) };
}
