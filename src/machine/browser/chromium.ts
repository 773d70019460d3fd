// A run has one browser. It starts on first use, since its library loads slowly and most runs need none.

import { statSync } from 'node:fs';
// pre-commit may build warden under an older Node, which would refuse a named import of `enableCompileCache`.
import Module, { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Browser } from 'playwright-core';
import { messageOf } from '../../base/errors.ts';
import { PACKAGE_ROOT } from '../../base/installation.ts';
import { timed } from '../../base/teardown.ts';
import { shellQuote, shorten } from '../../base/text.ts';
import type { Environment } from '../../project/home/environment.ts';
import { cachePath } from '../process/storage.ts';
import { type Blank, openBlank } from './blank.ts';
import { causeOf, NoAnswer } from './errors.ts';
import { findBrowser, INSTALL_BROWSER } from './program.ts';
import { signInEngine } from './sign-in-selector.ts';

const START_MS = 60_000;
/** Each page has a proxy of its own. Whatever belongs to no page gets one whose name is never looked up. */
const NO_OTHER_TRAFFIC = [
  '--proxy-server=http://nowhere.invalid',
  '--proxy-bypass-list=<-loopback>',
  '--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1',
  '--disable-quic',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
];
/** Chromium obeys only its last list of features, so the list repeats those that Playwright turns on. */
const PLAYWRIGHTS_FEATURES = ['CDPScreenshotNewSurface', 'SkipListAccountsWithoutGaiaCookies'];
/** These save CPU: the network needs no process of its own, and a page keeps its frame when it goes on to another. */
const QUICKER_FEATURES = ['NetworkServiceInProcess2', 'RenderDocument:level/subframe'];

/** Playwright takes a selector once for the whole process, which under `--watch` has many runs. */
let registered: Promise<void> | undefined;

export interface BrowserOptions {
  isHeaded?: boolean;
  /** A failed plan's trace is kept. */
  isTraced?: boolean;
}

export class Chromium {
  private starting?: Promise<Browser>;
  private closing?: Promise<void>;
  private spares: Promise<Blank | undefined>[] = [];
  private sparesWanted = 0;

  constructor(
    private readonly environment: Environment,
    readonly options: BrowserOptions,
  ) {}

  /** Starts the browser early. If that fails, the first step says so. */
  warmUp(): void {
    this.start().catch(() => {});
  }

  /** Says how many of the next plans will want a blank. Each costs Chromium a new process, so they are opened early. */
  expect(plans: number): void {
    // A spare window would cover the one that a person is watching.
    this.sparesWanted = this.options.isHeaded ? 0 : plans;
  }

  async takeBlank(): Promise<Blank> {
    const spare = await this.spares.shift();
    const browser = await this.start();
    // A spare that broke while it waited is no fault of the plan's.
    const blank = spare && !spare.hasCrashed ? spare : await openBlank(browser);
    while (this.spares.length < this.sparesWanted) this.spares.push(openBlank(browser).catch(() => undefined));
    return blank;
  }

  async close(): Promise<void> {
    const browser = await this.starting?.catch(() => undefined);
    if (browser) this.closing = timed('close the browser', () => browser.close());
    await this.closing;
  }

  private start(): Promise<Browser> {
    this.starting ??= timed('start the browser', () => this.launch());
    return this.starting;
  }

  private async launch(): Promise<Browser> {
    const { variables, home, workspace } = this.environment;
    const { isHeaded = false } = this.options;
    const executablePath = programOrAdvice(() => findBrowser(variables, home.root, isHeaded));
    // Compiling is a third of the time that the library takes to load. The size tells two builds of one Node apart.
    Module.enableCompileCache(cachePath(variables, `node-${statSync(process.execPath).size}`));
    const { chromium, selectors } = await import('playwright-core');
    registered ??= selectors.register('sign-in', signInEngine, { contentScript: true });
    await registered;
    // Only this way of starting takes a folder for the profile, and the workspace is removed even after a kill.
    const profile = await chromium
      .launchPersistentContext(workspace.path('browser-profile'), {
        executablePath,
        headless: !isHeaded,
        args: [...NO_OTHER_TRAFFIC, `--enable-features=${[...PLAYWRIGHTS_FEATURES, ...QUICKER_FEATURES].join(',')}`],
        artifactsDir: workspace.path('browser-artifacts'),
        timeout: START_MS,
        handleSIGINT: false,
        handleSIGTERM: false,
        handleSIGHUP: false,
      })
      .catch((error: unknown) => {
        throw new NoAnswer(`${executablePath} did not start: ${complaintOf(error)}`);
      });
    // The next plan gets a new browser if this one crashes.
    return (profile.browser() as Browser).on('disconnected', () => {
      this.starting = undefined;
      this.spares = [];
    });
  }
}

export function traceViewerCommand(trace: string): string {
  const viewer = join(dirname(createRequire(`${PACKAGE_ROOT}/`).resolve('playwright-core')), 'cli.js');
  return ['node', viewer, 'show-trace', '--port', '0', trace].map(shellQuote).join(' ');
}

function programOrAdvice(find: () => string): string {
  try {
    return find();
  } catch (error) {
    throw new NoAnswer(`${messageOf(error)}. To get a browser: ${INSTALL_BROWSER}`);
  }
}

/** Returns the program's own last words, which say more than Playwright's. */
function complaintOf(error: unknown): string {
  const said = new Set(messageOf(error).match(/(?<=\]\[err\] ).+/g));
  return shorten([...said].slice(-3).join('\n') || causeOf(error), 600);
}
