export const UNSEEN_VALUE =
  'the value is empty, and in a child script warden cannot see whether the command that made it has failed. To check for nothing, write: warden_check id test -z "$value"';
