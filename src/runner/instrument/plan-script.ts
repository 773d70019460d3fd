import type { SecretRules } from '../../base/secrets/rules.ts';
import type { Block } from '../../project/plans/script.ts';
import { addBlocks, blockOf, mayChangeParsing, topOf } from './blocks.ts';
import { addCheckProbes } from './check-probes.ts';
import { addCodeProbes } from './code-probes.ts';
import { addErrorProbes } from './error-probes.ts';
import { addMarkers } from './markers.ts';
import { type Prober, probe } from './probes.ts';
import { addSecretProbes } from './secret-probes.ts';
import { addSubshellProbes } from './subshell-probes.ts';

export interface Probed {
  text: string;
  /** The script is one plain block, so bash checks its syntax as it reads it, before any of it runs. */
  checksItself: boolean;
}

/** A plan's bash with its probes, each line where the markdown has it. */
export function probedPlan(prober: Prober, fences: readonly Block[], rules: SecretRules): Probed {
  const { analysis, callGraph, insertions } = prober;
  if (!analysis.isSound) return { text: plainPlan(prober), checksItself: false };
  const everyLine = callGraph.calls.some(({ item }) => mayChangeParsing(item, callGraph));
  const starts = fences.map(({ first }) => first);
  let fence = 0;
  const passesFence = (line: number, nextLine: number): boolean => {
    while ((starts[fence] ?? Number.POSITIVE_INFINITY) <= line) fence++;
    return (starts[fence] ?? Number.POSITIVE_INFINITY) <= nextLine;
  };
  const end = addBlocks(prober, 'plan', (line, nextLine) => everyLine || passesFence(line, nextLine));
  const text = withInnerProbes(prober, end, rules);
  return {
    text,
    checksItself: insertions.count <= 2 && !analysis.structures.some(({ node }) => node.type === 'HereDoc'),
  };
}

/** The fallback for valid bash that the parser misreads: one block, with a search for secrets at its end. */
export function plainPlan(prober: Prober): string {
  const script = prober.numberOf(topOf(prober));
  const [before, after] = blockOf(script, script);
  const block = `{ ${before}:${prober.analysis.code.slice(1)}\n\n${after} }`;
  return `\n${block}\n${probe(`end_plan ${script}`)}\n${probe('named secret')}\n`;
}

/** Adds probes to a file that a plan sources, or to the code of an eval. */
export function probedCode(prober: Prober, rules: SecretRules): string {
  return withInnerProbes(
    prober,
    addBlocks(prober, 'code', () => true),
    rules,
  );
}

/** The order matters: where several probes wrap one command, the one added first goes outside. */
function withInnerProbes(prober: Prober, end: string, rules: SecretRules): string {
  addSubshellProbes(prober);
  addCheckProbes(prober);
  addErrorProbes(prober);
  addSecretProbes(prober, rules);
  addCodeProbes(prober);
  addMarkers(prober);
  return `${prober.insertions.applyTo(prober.analysis.code)}\n\n${end}\n`;
}
