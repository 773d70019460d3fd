// These names stand apart from session.ts, so that a run with no request does not load the library for cookies.

export const FIRST_SESSION = 'default';

/** Names a session at the end of a title, unless it is the default one. */
export function inSession(name: string): string {
  return name && name !== FIRST_SESSION ? ` (in the session ${name})` : '';
}
