import type { Parser, Result } from 'tap-parser';
import * as tap from 'tap-parser';
import type { Case, Reader, Report } from './case.ts';
import { describeFailure } from './tap-diagnostic.ts';

interface Point {
  result: Result;
  children: Point[];
  /** The test's YAML block. */
  block: string;
  /** The comments that follow the test, where runners without YAML say what failed. */
  comments: string;
}

const TEST_POINT = /^( *)(?:not )?ok\b/;
/** `bats -T` adds this duration to a test's name. */
const DURATION = / in \d+(ms|sec)$/;
const BLOCK_START = /^ +---$/;
/** Starts the comment that stands in for a YAML block. A report's own lines hold no such control character. */
const BLOCK_MARK = '# \x01';

/**
 * tap-parser would read every YAML block, which takes most of its time, and would drop those that vitest
 * writes for a retry. So each block is set aside, and the parser gets a comment in its place.
 */
export class TapReader implements Reader {
  private readonly parser = new tap.Parser();
  private readonly points = this.listen(this.parser);
  private readonly blocks: string[] = [];
  private block?: { indent: string; text: string };
  /** The indent of the last line, if that was a test. */
  private testIndent?: string;
  private problem?: string;

  constructor() {
    this.parser.on('bailout', (reason: string) => {
      this.problem = `bailed out${reason ? `: ${reason}` : ''}`;
    });
    // The parser takes whatever follows the closing plan for stray output.
    this.parser.on('extra', (text: string) => {
      if (/^((not )?ok \d|not ok\b|Bail out!)/.test(text))
        this.problem ??= `goes on after its plan, with: ${text.trim()}`;
    });
  }

  read(untrimmed: string): void {
    const line = untrimmed.trimEnd();
    if (this.block) this.readBlock(untrimmed, this.block);
    else if (this.testIndent !== undefined && BLOCK_START.test(line))
      this.block = { indent: line.slice(0, -3), text: '' };
    else {
      this.testIndent = TEST_POINT.exec(line)?.[1];
      // The parser would wait for ever for the end of a line that holds a Unicode line or paragraph separator.
      this.parser.write(`${line.replace(/[\u2028\u2029]/g, ' ')}\n`);
    }
  }

  finish(): Report {
    if (this.block) this.problem ??= 'is cut short: a YAML block has no end';
    this.parser.end();
    const cases: Case[] = [];
    collect(this.points, [], cases);
    return { cases, problem: this.problem };
  }

  private readBlock(line: string, block: { indent: string; text: string }): void {
    if (line.trimEnd() !== `${block.indent}...`) {
      block.text += `${line.startsWith(block.indent) ? line.slice(block.indent.length) : `    ${line}`}\n`;
      return;
    }
    this.parser.write(`${this.testIndent}${BLOCK_MARK}${this.blocks.push(block.text) - 1}\n`);
    this.block = undefined;
    this.testIndent = undefined;
  }

  private listen(parser: Parser): Point[] {
    const points: Point[] = [];
    const numbers = new Set<number>();
    let children: Point[] = [];
    parser.on('child', (child: Parser) => {
      children = this.listen(child);
    });
    parser.on('assert', (result: Result) => {
      // tap-parser does not mind a number that comes twice, which hides a test that never ran.
      if (result.id && numbers.has(result.id)) this.problem ??= `has the test number ${result.id} twice`;
      numbers.add(result.id);
      points.push({ result, children, block: '', comments: '' });
      children = [];
    });
    parser.on('comment', (text: string) => {
      const last = points.at(-1);
      if (last && text.startsWith(BLOCK_MARK)) last.block = this.blocks[Number(text.slice(BLOCK_MARK.length))] ?? '';
      else if (last && !last.result.ok) last.comments += text.replace(/^\s*# ?/, '');
    });
    parser.on('complete', () => {
      const { planStart, planEnd, count, bailedOut } = parser;
      const planned = planEnd - planStart + 1;
      if (bailedOut) return;
      if (planStart === -1) this.problem ??= 'is cut short: it has no plan, such as 1..5';
      else if (count !== planned)
        this.problem ??= `${count < planned ? 'is cut short: it ' : ''}plans ${planned} and has ${count}`;
      else if ([...numbers].some((id) => id && (id < planStart || id > planEnd)))
        this.problem ??= 'has a test number outside its plan';
      else if (children.length > 0) this.problem ??= 'is cut short: some subtests have no closing test';
    });
    return points;
  }
}

/** Adds the tests, and any suite that has an outcome of its own. Returns whether any of them failed. */
function collect(points: Point[], suites: string[], cases: Case[], suiteTodo?: string | boolean): boolean {
  let hasFailed = false;
  for (const [index, { result, children, block, comments }] of points.entries()) {
    const path = [...suites, result.name.replace(DURATION, '') || `test ${index + 1}`];
    const todo = result.todo || suiteTodo;
    const hasFailedChild = collect(children, path, cases, todo);
    hasFailed ||= hasFailedChild;
    // Only a test that is `ok` was skipped. One that is not has failed, whatever follows its name.
    if (todo || (result.skip && result.ok)) {
      const reason = [todo && 'todo', todo || result.skip].filter((part) => typeof part === 'string');
      if (children.length === 0) cases.push({ path, status: 'skip', detail: reason.join(': ') });
    } else if (result.ok) {
      if (children.length === 0 && !/^type: 'suite'$/m.test(block)) cases.push({ path, status: 'pass', detail: '' });
    } else if (!hasFailedChild || (block && !block.includes("failureType: 'subtestsFailed'"))) {
      cases.push({ path, status: 'fail', detail: block ? describeFailure(block) : comments.trim() });
      hasFailed = true;
    }
  }
  return hasFailed;
}
