// Finds the functions with which an old plan counts its results, and makes them record.

import type { SyntaxNode } from 'unbash';
import type { Analysis, Call } from '../../../project/bash/analyze.ts';
import { mentionsResults } from '../../../project/bash/call-graph.ts';
import { childrenOf } from '../../../project/bash/tree.ts';
import { type CountedAs, outcomeOf } from '../../../project/vocabulary/counters.ts';
import { Insertions, type Span } from '../../../runner/instrument/insertions.ts';

/** Text that takes the place of a stretch of a script. */
export interface Edit extends Span {
  text: string;
}

const RAISING = /\b([A-Za-z_]\w*(?:\[\w+\])?)\}? ?(?:\+\+|\+=? ?1\b)|\+\+([A-Za-z_]\w*(?:\[\w+\])?)/g;
const ADDING = /^(?:let ['"]?|\(\( ?)?(\w+) ?(?:\+=|=\$\(\( ?\$?\1 ?\+)/;
const LOCALS = /\blocal [^;\n]*/g;
const FLAG = /\b\w+=(?:[1-9]|true|false|yes|no|0)(?![\w.-])/g;

/** A counter that prints all its words as one text may be called without quotes. */
export function takesAllWords(body: string): boolean {
  return /\$\{?[*@]/.test(body) && !/\$\{?1/.test(body);
}

/** `command fail` and `/bin/skip` run programs, so they are not calls of a counter. */
export function isCounterCall({ site, program }: Call): boolean {
  return site.node.name?.value === program && outcomeOf(program) !== undefined;
}

export function usesCounter({ calls, functions }: Analysis): boolean {
  return calls.some(isCounterCall) || [...functions.keys()].some(outcomeOf);
}

/** `sourced` are the files that the script sources. */
export function recordingEdits(analysis: Analysis, sourced: readonly Analysis[]): Edit[] {
  const editsIn = (node: SyntaxNode, tallies: ReadonlySet<string>): Edit[] => {
    if (node.type === 'Script' && node.source !== undefined) return [];
    const outcome = node.type === 'Function' && outcomeOf(node.name.value);
    if (outcome) return recordingIn(node.body, outcome, analysis);
    // A plan may also raise its count of failures without the function.
    const isCommand = node.type === 'Command' || node.type === 'ArithmeticCommand';
    const text = isCommand ? analysis.code.slice(node.pos, node.end) : '';
    const [raised] = raisedIn(text, /^(?:let |: |\(\(|[\w[\]]+\+?=)/);
    if (raised && tallies.has(raised)) return around(node, `warden_fail 'counted in ${raised}'`);
    if (tallies.has(text)) return around(node, `warden_fail 'flagged by ${text}'`);
    const [, sum = ''] = ADDING.exec(text) ?? [];
    if (tallies.has(sum))
      return around(node, `sum_before=\${${sum}-0}`, `; ((${sum} == sum_before)) || warden_fail 'counted in ${sum}'`);
    const seen = node.type === 'Function' ? withoutLocals(tallies, analysis.code.slice(node.pos, node.end)) : tallies;
    return childrenOf(node).flatMap((child) => editsIn(child, seen));
  };
  return editsIn(analysis.tree, talliesOfFailures([analysis, ...sourced]));
}

function withoutLocals(tallies: ReadonlySet<string>, code: string): Set<string> {
  const locals = code.match(LOCALS)?.join(' ').split(/\W+/) ?? [];
  return new Set([...tallies].filter((tally) => !locals.includes(tally.replace(/\W.*/, ''))));
}

/** A counter records first, since it may go on to shift or to exit. */
function recordingIn(body: SyntaxNode, outcome: CountedAs, analysis: Analysis): Edit[] {
  const text = analysis.code.slice(body.pos, body.end);
  const calls = analysis.callsIn(body.pos, body.end);
  if (mentionsResults(text) || calls.some((call) => isCounterCall(call) && outcomeOf(call.program) === outcome))
    return [];
  const plain = `warden_tally ${outcome} "${takesAllWords(text) ? '$*' : '$@'}"`;
  const record = text.includes('$?') ? `local status_before=$?; ${plain}; (exit "$status_before") && :` : plain;
  if (body.type !== 'BraceGroup') return around(body, record);
  return [{ from: body.pos + 1, to: body.pos + 1, text: ` ${record}${text[1] === '\n' ? '' : ';'}` }];
}

function around({ pos, end }: SyntaxNode, first: string, last: string = ''): Edit[] {
  return [
    { from: pos, to: pos, text: `{ ${first}; ` },
    { from: end, to: end, text: `${last}; }` },
  ];
}

/** Collects the variables that `fail` raises by one and the flags that it sets, unless `pass` or `skip` does too. */
function talliesOfFailures(scripts: readonly Analysis[]): Set<string> {
  const functions = scripts.flatMap((script) => [...script.functions]);
  const raisedBy = (...outcomes: unknown[]): string[] =>
    functions.flatMap(([name, body]) =>
      outcomes.includes(outcomeOf(name)) ? [...raisedIn(body), ...flagsIn(body)] : [],
    );
  const others = raisedBy('pass', 'skip');
  return new Set(raisedBy('fail').filter((name) => !others.includes(name)));
}

/** Finds a function's assignments of flags. Assigning 0 only starts a count, unless the flag stands for success. */
function flagsIn(body: string): string[] {
  return (body.replace(LOCALS, '').match(FLAG) ?? []).filter(
    (flag) => !flag.endsWith('=0') || /ok|pass|succe/i.test(flag),
  );
}

function raisedIn(code: string, start: RegExp = /^/): string[] {
  return start.test(code) ? Array.from(code.matchAll(RAISING), ([, after, before]) => after ?? before ?? '') : [];
}

export function edited(text: string, edits: readonly Edit[]): string {
  const insertions = new Insertions();
  for (const edit of edits) insertions.replace(edit, edit.text);
  return insertions.applyTo(text);
}
