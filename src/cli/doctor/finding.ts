export interface Finding {
  /** Only a `fail` makes the command fail. */
  level: 'ok' | 'warn' | 'fail';
  text: string;
  fix?: string;
}

export function ok(text: string): Finding {
  return { level: 'ok', text };
}

export function warning(text: string, fix: string): Finding {
  return { level: 'warn', text, fix };
}

export function failure(text: string, fix?: string): Finding {
  return { level: 'fail', text, fix };
}
