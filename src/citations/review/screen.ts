import { emitKeypressEvents, type Key } from 'node:readline';
import wrapAnsi from 'wrap-ansi';
import type { Colors } from '../../base/terminal.ts';
import { printable } from '../../base/text.ts';
import type { HumanLabel } from '../../records/trail/labels.ts';
import type { Row } from './sample.ts';
import type { Walk } from './walk.ts';

const WIDEST = 100;
const LABEL_KEYS: Record<string, HumanLabel> = { y: 'SUPPORTED', n: 'NOT_SUPPORTED', s: 'SKIPPED' };
const QUESTION = 'Does the premise fully support every factual claim in the hypothesis?';
const KEYS = '[y] supported   [n] not supported   [s] skip   [b] back   [q] quit';
/** This screen hides the cursor and marks pastes, so that pasted text is not taken for answers. */
const ALTERNATE_SCREEN = { enter: '\x1b[?1049h\x1b[?25l\x1b[?2004h', leave: '\x1b[?2004l\x1b[?25h\x1b[?1049l' };

/** Shows one pair at a time, until the walk ends or the person quits. */
export async function reviewOnScreen(walk: Walk, colors: Colors): Promise<void> {
  const { stdin, stdout } = process;
  let scroll = 0;
  let isPasting = false;
  const pageHeight = (): number => Math.max(1, (stdout.rows || 24) - 5);
  const draw = (): void => {
    if (!walk.current) return;
    const body = bodyOf(walk.current, Math.min(WIDEST, stdout.columns || 80), colors);
    scroll = Math.max(0, Math.min(scroll, body.length - pageHeight()));
    const below = body.length - scroll - pageHeight();
    const answered = walk.labelOf(walk.current);
    const more =
      below > 0
        ? colors.yellow(`${below} more lines: space or ↓ to read on`)
        : scroll > 0
          ? colors.dim('↑ to scroll back')
          : '';
    const lines = [
      `${colors.bold(walk.position)}, ${walk.labelled} labelled${answered ? `; you said ${answered}` : ''}`,
      '',
      ...body.slice(scroll, scroll + pageHeight()),
      more,
      colors.bold(QUESTION),
      KEYS,
    ];
    stdout.write(`\x1b[H\x1b[2J${lines.join('\r\n')}`);
  };
  /** Handles a key, and returns whether the review goes on. */
  const press = ({ name = '', ctrl }: Key): boolean => {
    if (name.startsWith('paste-')) isPasting = name === 'paste-start';
    if (isPasting) return true;
    if (ctrl) return name !== 'c' && name !== 'd';
    const label = LABEL_KEYS[name];
    if (label) walk.answer(label);
    else if (name === 'b' || name === 'left') walk.back();
    const moves: Record<string, number> = {
      down: 1,
      j: 1,
      up: -1,
      k: -1,
      space: pageHeight(),
      pagedown: pageHeight(),
      pageup: -pageHeight(),
    };
    scroll = moves[name] ? scroll + moves[name] : 0;
    return name !== 'q' && walk.current !== undefined;
  };

  const leave = (): void => void stdout.write(ALTERNATE_SCREEN.leave);
  process.once('exit', leave);
  emitKeypressEvents(stdin);
  stdin.setRawMode(true);
  stdout.on('resize', draw).write(ALTERNATE_SCREEN.enter);
  draw();
  await new Promise<void>((resolve) => {
    const onKey = (_: unknown, key: Key): void => {
      if (press(key)) draw();
      else {
        stdin.off('keypress', onKey);
        resolve();
      }
    };
    stdin.on('keypress', onKey).once('end', resolve);
    process.once('SIGTERM', () => resolve());
  });
  stdin.setRawMode(false).pause();
  stdout.off('resize', draw);
  process.off('exit', leave);
  leave();
}

function bodyOf({ pair }: Row, width: number, { cyan }: Colors): string[] {
  const wrapped = (text: string): string[] =>
    wrapAnsi(printable(text).replaceAll('\t', '    ').trim(), width - 3, { hard: true }).split('\n');
  const block = (title: string, text: string): string[] => [cyan(title), ...wrapped(text).map((line) => `  ${line}`)];
  return [...block('Hypothesis', pair.hypothesis), '', ...block('Premise', pair.premise)];
}
