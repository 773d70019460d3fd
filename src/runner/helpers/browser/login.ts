// Signs in through a page's form.

import type { Page, Request, Response } from 'playwright-core';
import { HelperError } from '../../../base/errors.ts';
import { formsOf } from '../../../base/secrets/forms.ts';
import type { PageCall } from './call.ts';
import { open } from './opening.ts';
import { actOn } from './steps.ts';
import { matchesOf, totalOf } from './targets.ts';
import { frameOf } from './traffic.ts';

const PASSWORD_FIELD = 'input[type=password]';

interface Credentials {
  user: string;
  password: string;
}

export async function login(call: PageCall, address: string, given: Credentials, ms?: number): Promise<void> {
  const { context } = call.tab;
  await open(call, address, ms);
  call.startWait(ms);
  const [match] = await call.watch((page) => matchesOf(page, 'sign-in=user'), totalOf);
  if (!match) throw new HelperError(`the page has no fields for a user and a password ${call.waited}`);
  const [password, button] = [match.frame.locator('sign-in=password'), match.frame.locator('sign-in=button')];
  call.startWait();
  await actOn(call, match.locator, (field, limit) => field.fill(given.user, limit));
  await actOn(call, password, (field, limit) => field.fill(given.password, limit));

  const answers: Response[] = [];
  const keep = (response: Response): void => void answers.push(response);
  const rejection = (): Response | undefined => rejectionAmong(answers, given.password);
  const asksAgain = async (page: Page): Promise<boolean> =>
    !rejection() && (await matchesOf(page, PASSWORD_FIELD, { onlyVisible: true })).length > 0;
  context.on('response', keep);
  try {
    if ((await call.ask(() => button.count())) > 0) await actOn(call, button, (element, limit) => element.click(limit));
    else await actOn(call, password, (field, limit) => field.press('Enter', limit));
    call.startWait(ms);
    if (await call.watchWhenQuiet(asksAgain, (does) => !does))
      throw new HelperError(`the page still asks for a password ${call.waited}`);
  } catch (error) {
    // Chromium shows a page of its own for an error that has no body.
    if (!rejection()) throw error;
  } finally {
    context.off('response', keep);
  }
  const cause = rejection();
  if (cause) throw new HelperError(`the sign-in failed, since ${cause.url()} answered ${cause.status()}`);
}

/**
 * Finds an error in the answer to the password, or in a page that follows it. That page need not exist. Where a script
 * has hashed the password, the first post is taken for it.
 */
function rejectionAmong(answers: readonly Response[], password: string): Response | undefined {
  const forms = [...formsOf(password)];
  const posts = answers.filter((answer) => answer.request().method() !== 'GET');
  const own = posts.findLast((post) => forms.some((form) => post.request().postData()?.includes(form))) ?? posts[0];
  return answers.find(
    (answer) => answer.status() >= 400 && (answer === own || (isForPage(answer.request()) && answer.status() !== 404)),
  );
}

function isForPage(request: Request): boolean {
  return request.isNavigationRequest() && !frameOf(request)?.parentFrame();
}
