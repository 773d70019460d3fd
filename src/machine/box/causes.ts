// Explains the errors that a program meets only because it runs in a box.
import { listSome } from '../../base/text.ts';

export const REFUSED_NOTE =
  "A connection was refused in the sandbox. A sandbox has only the services that its plan's labels name. To use a program outside, add its address to WARDEN_REACH.";

const HIDDEN_SOCKET = /(\/var)?\/run\/(?!warden)[^\s:"']*(\.sock|_socket)\b|\b(docker|podman) daemon\b/i;

const OVERLAY_ERRORS: [error: RegExp, cause: string][] = [
  [
    /EOVERFLOW|value too large for defined data type/i,
    'A sandbox cannot copy a file or a folder of another owner or group than yours. Take it over with chown, or name the plan in WARDEN_SHARED.',
  ],
  [
    /EXDEV|cross-device link/i,
    'The sandbox caused the EXDEV error: its files are copy-on-write, so a folder that was there before cannot be renamed, and nothing can be renamed between the checkout and /tmp. Use mv, which copies. If the folder is a cache, remove it in WARDEN_SETUP. Otherwise name the plan in WARDEN_SHARED.',
  ],
];

export function explainOverlayError(output: string): string | undefined {
  return OVERLAY_ERRORS.find(([error]) => error.test(output))?.[1];
}

export function explainUnknownHosts(hosts: readonly string[]): string | undefined {
  if (hosts.length === 0) return undefined;
  return `A program asked for ${listSome(hosts, 5)}, which the sandbox does not have. Add a host to WARDEN_FAKES to fake it, or to WARDEN_REACH to use the real one.`;
}

export function explainHiddenSocket(command: string, output: string): string | undefined {
  return HIDDEN_SOCKET.test(output) || /\b(docker|podman)\b/.test(command)
    ? "A sealed sandbox hides the sockets under /run, such as Docker's. Start the service without one, or name its plans in WARDEN_SHARED."
    : undefined;
}
