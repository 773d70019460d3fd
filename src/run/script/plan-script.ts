import type { Unit } from '../../plans/bash/codebase.ts';
import type { Reach } from '../../plans/bash/reach.ts';
import type { Block } from '../../plans/script.ts';
import type { SecretRules } from '../../secrets/rules.ts';
import { addBlocks, mayChangeParsing } from './blocks.ts';
import { ControlProbes } from './control-probes.ts';
import { Insertions, probe } from './probes.ts';
import { addSecretProbes } from './secret-probes.ts';

export interface Probed {
  text: string;
  /** It is one plain block, which bash checks for syntax as it reads it, before any of it runs. */
  checksItself: boolean;
}

/** A plan's bash with its probes, each line where the markdown has it. */
export function probedPlan(reach: Reach, fences: readonly Block[], rules: SecretRules): Probed {
  const { analysis } = reach.plan;
  if (!analysis.isSound) return { text: plainPlan(analysis.code), checksItself: false };
  const everyLine = reach.calls.some(({ item }) => mayChangeParsing(item, reach));
  const starts = fences.map(({ first }) => first);
  let fence = 0;
  const passesFence = (line: number, nextLine: number): boolean => {
    while ((starts[fence] ?? Number.POSITIVE_INFINITY) <= line) fence++;
    return (starts[fence] ?? Number.POSITIVE_INFINITY) <= nextLine;
  };
  const insertions = new Insertions();
  addBlocks(insertions, analysis, reach, (line, nextLine) => everyLine || passesFence(line, nextLine));
  addInnerProbes(insertions, reach.plan, reach, rules);
  const hasHeredoc = analysis.structures.some(({ node }) => node.type === 'HereDoc');
  return {
    text: `${insertions.applyTo(analysis.code)}\n\n${probe('end plan')}\n`,
    checksItself: insertions.count <= 2 && !hasHeredoc,
  };
}

/** For valid bash that the parser misreads: one block, and a look for secrets at its end. */
export function plainPlan(code: string): string {
  const block = `{ ${probe('first 1')}${code.slice(1)}\n\n${probe('close')}; }`;
  return `\n${block}\n${probe('named secret')}\n${probe('end plan')}\n`;
}

/** The same for a file that a plan sources. */
export function probedFile(unit: Unit, reach: Reach, rules: SecretRules): string {
  const insertions = new Insertions();
  const blocks = addBlocks(insertions, unit.analysis, reach, () => true);
  addInnerProbes(insertions, unit, reach, rules);
  return `${insertions.applyTo(unit.analysis.code)}\n\n${blocks > 0 ? probe('end file') : ''}\n`;
}

function addInnerProbes(insertions: Insertions, unit: Unit, reach: Reach, rules: SecretRules): void {
  new ControlProbes(insertions, unit, reach).addAll();
  addSecretProbes(insertions, unit.analysis, rules);
}
