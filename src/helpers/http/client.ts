// One caller's HTTP client. It is loaded by the first helper that needs it, since its libraries take long to load.
import { getOrAdd } from '../../base/groups.ts';
import type { Request } from '../../events/request.ts';
import type { Caller } from '../caller.ts';
import { Call } from './call.ts';
import { Direct } from './direct.ts';
import { HttpSession } from './session.ts';

const FIRST_SESSION = 'default';
const clients = new WeakMap<Caller, { direct: Direct; sessions: Map<string, HttpSession> }>();

export function callFor(
  request: Request,
  caller: Caller,
  session: string = request.text('session') || FIRST_SESSION,
): Call {
  let client = clients.get(caller);
  if (!client) {
    const direct = new Direct(caller.parts.environment.enclosure);
    caller.closed.addEventListener('abort', () => direct.close());
    client = { direct, sessions: new Map() };
    clients.set(caller, client);
  }
  return new Call(
    request,
    caller,
    getOrAdd(client.sessions, session, () => new HttpSession(session === FIRST_SESSION ? 'new' : 'signed out')),
    client.direct,
  );
}
