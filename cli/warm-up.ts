/** The process event by which the CLI's bundle tells `boot.ts` that it has run the code that most commands need. */
export const DAEMON_ANSWERED = 'skillgesture:daemon-answered';
