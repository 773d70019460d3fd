// Finds what only a person can decide about an adopted plan.
import { isLoopbackHost } from '../../../base/machine.ts';
import { cell, escapeRegExp } from '../../../base/text.ts';
import type { Analysis, Call } from '../../../project/bash/analyze.ts';
import { mentionsResults } from '../../../project/bash/call-graph.ts';
import { ancestry } from '../../../project/bash/tree.ts';
import type { Problem } from '../../../project/plans/front-matter.ts';
import { sectionAt } from '../../../project/plans/script.ts';
import type { Converted } from './convert.ts';
import { isCounterCall, outcomeOf } from './counters.ts';

export interface FixedAddress {
  line: number;
  host: string;
  port: number;
  isHttp: boolean;
}

const USAGE_HEADING = /\b(how to (run|use)|usage|to run|running (it|this)|run (it|this)|examples?)\b|^(running|run)$/i;
/** Matches a shell prompt, or a placeholder such as `<name>` for the reader to fill in. */
const USAGE_LINE = /^\$ \S|^[^#'"\n]* <[a-z][\w-]*>(?: |$)/m;
const ADDRESS =
  /(?:\b(https?|wss?|postgres(?:ql)?|redis):\/\/(?:[^\s/@'"]*@)?([a-z\d][\w.-]*|\[::1\])(?::(\d+))?(?![\w.:$@-])|\b(localhost|127\.0\.0\.1)(?::|\b.* (?:-p|--port)[ =]?)(\d+))/gi;
const USUAL_PORTS: Record<string, number> = { http: 80, ws: 80, https: 443, wss: 443, redis: 6379 };
const OWN_FOLDER = /^(?!\s*(source|\.) )[^#]*(dirname "?\$0|BASH_SOURCE)/;
/** Matches a line that raises a count of failures or prints a failure, but not a summary that prints the count. */
const LOOKS_LIKE_FAILURE =
  /^[^#]*(?:\b\w*(?:fail|FAIL|err|ERR)\w*\s*(?:\+\+|\+=|\+ ?1\b)|\b(?:echo|printf) [^$]*?(?:\bFAIL\b|not ok|[✗✘❌])(?![:=]? *\$\{?\w*(?:FAIL|fail)))/;
const CONNECTS = /\b(curl|wget|psql|redis-cli|agent-browser|hurl)\b|^\s*(export |local )?\w*(URL|BASE|API|HOST)\w*=/i;

/** Finds the blocks that look like notes on how to run the plan. Such a note often mentions the plan's `name`. */
export function usageNotes({ script, analysis }: Converted, name: string): Problem[] {
  const runsItself = new RegExp(`^[^#\\n]*(\\b${escapeRegExp(name)}\\.md\\b|\\brun[\\w-]*\\.sh\\b)`, 'm');
  return script.blocks.flatMap(({ first, last }) => {
    const from = analysis.startOfLine(first);
    const to = analysis.startOfLine(last + 1);
    const code = analysis.code.slice(from, to);
    const heading = sectionAt(script, first);
    const isPartOfPlan = analysis.callsIn(from, to).some((call) => isCounterCall(call) || call.within);
    const isNote = !isPartOfPlan && (USAGE_HEADING.test(heading) || USAGE_LINE.test(code) || runsItself.test(code));
    return isNote ? { line: first - 1, message: cell(code.trim().split('\n', 1)[0] ?? '', 80) } : [];
  });
}

/** Another machine's address counts only where it is plainly connected to, since many are only data. */
export function fixedAddresses({ script }: Converted): FixedAddress[] {
  return script.code.split('\n').flatMap((text, at) =>
    [...(/^\s*#/.test(text) ? [] : text.matchAll(ADDRESS))].flatMap(
      ([, scheme = '', named, given, local, localPort]) => {
        const host = named ?? local ?? '';
        const port = Number(given ?? localPort ?? USUAL_PORTS[scheme.toLowerCase()] ?? 5432);
        return isLoopbackHost(host) || CONNECTS.test(text)
          ? { line: at + 1, host, port, isHttp: /^http/i.test(scheme) }
          : [];
      },
    ),
  );
}

/** A `fail` is paired with each `pass` of the innermost `if`, `case` or `&& ||` around it. */
export function differingNames({ analysis }: Converted): Problem[] {
  const isOf = (outcome: string) => (call: Call) => isCounterCall(call) && outcomeOf(call.program) === outcome;
  return analysis.calls.filter(isOf('fail')).flatMap((failure) => {
    const choice = [...ancestry(failure.site)].find(([, { node }]) => /^(If|AndOr|Case)$/.test(node.type))?.[1];
    const passes = choice ? analysis.callsIn(choice.from, choice.to).filter(isOf('pass')) : [];
    const name = failure.args[0];
    const other = passes[0]?.args[0];
    if (other === undefined || passes.some(({ args }) => args[0] === name)) return [];
    return { line: analysis.lineOf(failure), message: `'${cell(other, 80)}' fails as '${cell(name ?? '', 80)}'` };
  });
}

/** Lists the ways in which a plan may not run, or one of its checks may go unrecorded. */
export function gaps({ script, analysis, wiring, idle, retagged }: Converted): Problem[] {
  const calls = analysis.calls.filter(isCounterCall);
  const outcomes = new Set(
    [analysis, ...wiring.sourced]
      .flatMap((one) => one.calls.filter(isCounterCall))
      .map(({ program }) => outcomeOf(program)),
  );
  const at = (line: number | undefined, message: string): Problem => ({ line: line ?? 1, message });
  const start = script.blocks[0]?.first;
  const uncalled = mentionsResults(script.code)
    ? []
    : (['pass', 'fail'] as const).filter((name) => !outcomes.has(name));
  return [
    ...script.problems,
    ...idle.map((line) =>
      at(line, 'this block has checks and does not run; if it should, make it a top-level `bash` block'),
    ),
    ...uncalled.map((name) => at(start, `it never calls \`${name}\`; have its checks call warden_${name}`)),
    ...retagged.map((line) => at(line, 'this block is now tagged `bash`, and runs; if it should not, add `no-run`')),
    ...wiring.unknown.map((line) =>
      at(line, 'this file was not found; if it defines pass or fail, they record nothing'),
    ),
    ...wiring.children.map((line) =>
      at(line, "this script's pass and fail record nothing; have them call warden_pass and warden_fail"),
    ),
    ...calls.flatMap((call) =>
      call.args.length > 0 ? [] : at(analysis.lineOf(call), `${call.program} needs the check's name`),
    ),
    ...script.code
      .split('\n')
      .flatMap((line, index) =>
        OWN_FOLDER.test(line)
          ? at(index + 1, "a plan does not run from its file's folder; start the path at $PROJECT_ROOT")
          : [],
      ),
    ...[...new Set([...uncountedFailures(analysis), ...callsLikeFail(analysis, wiring.sourced)])].map((line) =>
      at(line, 'this looks like a failure; report it with `fail` and a name'),
    ),
  ];
}

function uncountedFailures(analysis: Analysis): number[] {
  const { code, calls, functions } = analysis;
  const inCounters = [...functions].flatMap(([name, body]) => {
    const from = code.indexOf(body);
    return outcomeOf(name) ? [[analysis.lineAt(from), analysis.lineAt(from + body.length)] as const] : [];
  });
  const failing = new Set(calls.flatMap((call) => (outcomeOf(call.program) === 'fail' ? analysis.lineOf(call) : [])));
  return code.split('\n').flatMap((text, index) => {
    const line = index + 1;
    const isCounted = failing.has(line) || inCounters.some(([first, last]) => first <= line && line <= last);
    return !isCounted && LOOKS_LIKE_FAILURE.test(text) ? line : [];
  });
}

/** Finds the lines that bypass `fail`, such as a direct `record FAIL` where `fail` is `record FAIL "$1"`. */
function callsLikeFail(analysis: Analysis, sourced: readonly Analysis[]): number[] {
  const scripts = [analysis, ...sourced];
  const startOf = ({ path, args }: Call): string => `${path} ${args[0]}`;
  const startsIn = (outcome: string): string[] =>
    scripts.flatMap(({ calls }) => calls.filter(({ within = '' }) => outcomeOf(within) === outcome).map(startOf));
  const inFail = startsIn('fail');
  const inPass = startsIn('pass');
  return analysis.calls.flatMap((call) => {
    const isLike = inFail.includes(startOf(call)) && !inPass.includes(startOf(call)) && !outcomeOf(call.within ?? '');
    return isLike && scripts.some(({ functions }) => functions.has(call.path)) ? analysis.lineOf(call) : [];
  });
}
