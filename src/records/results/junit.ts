import saxes from 'saxes';
import type { Status } from '../events/status.ts';
import type { Case, Reader, Report } from './case.ts';

type Attributes = Record<string, string | undefined>;

/** What a suite's totals claim, and what its elements show. */
type Tally = { countsFailure?: boolean; showsFailure?: boolean; countsTests?: boolean; listsTest?: boolean };

const OUTCOMES = new Map<string, Status>([
  ['failure', 'fail'],
  ['error', 'fail'],
  ['skipped', 'skip'],
]);

export class JunitReader implements Reader {
  // XML 1.1 allows such references as &#27;, which runners write for colours.
  private readonly parser = new saxes.SaxesParser({ defaultXMLVersion: '1.1', forceXMLVersion: true });
  private readonly cases: Case[] = [];
  private readonly suites: string[] = [];
  /** pytest writes a test again for its teardown or a retry. Its names are unique, so those are one case. */
  private readonly pytestCases = new Map<string, Case>();
  private test?: Case & { isTodo?: boolean };
  private outcome?: { status: Status; attributes: Attributes; text: string };
  private problem?: string;
  private hiddenFailure?: string;
  private hasRoot = false;
  /** There is one tally for the whole report, and one for each open suite. */
  private readonly tallies: Tally[] = [{}];

  constructor() {
    const addText = (text: string): void => {
      if (this.outcome) this.outcome.text += text;
    };
    this.parser.on('opentag', ({ name, attributes }) => this.problem ?? this.open(name, attributes as Attributes));
    this.parser.on('closetag', ({ name }) => this.problem ?? this.close(name));
    this.parser.on('text', addText);
    this.parser.on('cdata', addText);
    // node --test has its totals in comments, which are the only sign of a test that fails after its subtests pass.
    this.parser.on('comment', (text) => {
      if (/^ (fail|cancelled) [1-9]\d* $/.test(text)) (this.tallies[0] as Tally).countsFailure = true;
    });
    this.parser.on('error', ({ message }) => {
      this.problem ??= `is cut short, or is not XML (${message})`;
    });
  }

  read(line: string): void {
    if (!this.problem) this.parser.write(`${line}\n`);
  }

  finish(): Report {
    this.parser.close();
    this.closeTally();
    return { cases: this.cases, problem: this.problem ?? this.hiddenFailure };
  }

  private open(tag: string, attributes: Attributes): void {
    const { name, classname = '', tests, failures, errors } = attributes;
    const isSuite = tag === 'testsuite' || tag === 'testsuites';
    if (!this.hasRoot && !isSuite) this.problem = `is not a JUnit report: it starts with <${tag}>`;
    this.hasRoot = true;
    if (isSuite)
      this.tallies.push({ countsFailure: Number(failures) > 0 || Number(errors) > 0, countsTests: Number(tests) > 0 });
    // Surefire's totals count a test that failed and then passed, which its flaky elements show.
    if (/^(failure|error|flakyFailure|flakyError)$/.test(tag))
      for (const tally of this.tallies) tally.showsFailure = true;
    if (tag === 'testsuite') this.suites.push(name ?? '');
    if (tag === 'testcase') {
      for (const tally of this.tallies) tally.listsTest = true;
      if (name === undefined) this.problem = 'has a test with no name, as an interrupted run leaves';
      // node --test gives a case the class "test", or the names of its suites once more.
      const saysNothing = classname === 'test' || classname === this.suites.filter(Boolean).join('.');
      const path = [...this.suites, saysNothing ? '' : classname, name ?? ''];
      const isOff =
        /^(notrun|disabled|skipped)$/.test(attributes.status ?? '') ||
        /^(skipped|suppressed)$/.test(attributes.result ?? '');
      this.test = { path, status: isOff ? 'skip' : 'pass', detail: '' };
    }
    const status = OUTCOMES.get(tag);
    if (status) this.outcome = { status, attributes, text: '' };
  }

  private closeTally(): void {
    const { countsFailure, showsFailure, countsTests, listsTest } = this.tallies.pop() ?? {};
    if (countsTests && !listsTest && !showsFailure) this.hiddenFailure = 'has a suite that counts tests and lists none';
    if (countsFailure && !showsFailure) this.hiddenFailure = 'counts a failure that none of its tests shows';
  }

  private close(tag: string): void {
    if (tag === 'testsuite' || tag === 'testsuites') this.closeTally();
    if (tag === 'testsuite') this.suites.pop();
    if (tag === 'testcase' && this.test) {
      this.add(this.test);
      this.test = undefined;
    }
    if (!OUTCOMES.has(tag) || !this.outcome) return;
    const { status, attributes, text } = this.outcome;
    this.outcome = undefined;
    const detail = status === 'fail' ? failureText(attributes.message ?? '', text.trim()) : skipText(attributes, text);
    if (!this.test) {
      if (status === 'fail') this.add({ path: [...this.suites], status, detail });
    } else if (attributes.type === 'todo' && status === 'skip')
      Object.assign(this.test, { status, detail, isTodo: true });
    else if (!this.test.isTodo) combine(this.test, { status, detail });
  }

  private add(test: Case): void {
    if (this.suites[0] === 'pytest' && test.path.length > 1) {
      test.path.shift();
      const key = test.path.join('\n');
      const earlier = this.pytestCases.get(key);
      if (earlier) {
        combine(earlier, test);
        return;
      }
      this.pytestCases.set(key, test);
    }
    this.cases.push(test);
  }
}

/** A failure outweighs a skip, and a skip a pass. */
function combine(test: Case, { status, detail }: Omit<Case, 'path'>): void {
  if (test.status !== 'fail' && status !== 'pass') Object.assign(test, { status, detail });
  else if (status === 'fail' && !test.detail.includes(detail)) test.detail += `\n${detail}`;
}

/** The message comes first, unless the text starts by repeating it. */
function failureText(message: string, text: string): string {
  const repeats = text.split('\n', 1)[0]?.includes(message.split('\n', 1)[0] ?? '');
  return repeats && text ? text : `${message}\n${text}`.trim();
}

function skipText({ type = '', message }: Attributes, text: string): string {
  // node --test writes "true" where no reason was given.
  const reason = message === 'true' ? '' : (message ?? text.trim());
  return [/todo|xfail/.exec(type)?.[0], reason].filter(Boolean).join(': ');
}
