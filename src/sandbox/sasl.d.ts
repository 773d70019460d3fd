// pg's own SCRAM client, which has no published types.
declare module 'pg/lib/crypto/sasl.js' {
  interface Session {
    mechanism: string;
    response: string;
  }
  const sasl: {
    startSession(mechanisms: string[], stream: unknown): Session;
    continueSession(session: Session, password: string, serverData: string, stream: unknown): Promise<void>;
    finalizeSession(session: Session, serverData: string): void;
  };
  export default sasl;
}
