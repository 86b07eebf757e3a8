// Plays `systemctl --user` and `launchctl` for one sandbox. It runs what the installed files say, and for systemd it
// holds the socket across daemons with the real `systemd-socket-activate`.
import { execFileSync, spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const [state, ...words] = process.argv.slice(2);
const [verb, ...operands] = words.filter((word) => !word.startsWith('--'));
const note = (name) => join(state, name);
const read = (name) => (existsSync(note(name)) ? readFileSync(note(name), 'utf8').trim() : '');
const unit = (name) => readFileSync(join(process.env.HOME, '.config/systemd/user', name), 'utf8');
appendFileSync(note('calls'), `${words.join(' ')}\n`);

function isDaemonRunning() {
  try {
    return execFileSync('ps', ['-ww', '-o', 'command=', '-p', read('pid')], { stdio: 'pipe' }).includes('--service');
  } catch {
    return false;
  }
}

function launch(program, ...args) {
  const child = spawn(program, args, { cwd: state, detached: true, stdio: 'ignore' });
  appendFileSync(note('groups'), `${child.pid}\n`);
  child.unref();
  return child.pid;
}

async function stopDaemon() {
  if (isDaemonRunning()) process.kill(Number(read('pid')));
  while (isDaemonRunning()) await delay(10);
}

async function unload() {
  if (read('holder')) process.kill(Number(read('holder')), 'SIGSTOP');
  await stopDaemon();
  if (read('holder')) process.kill(-Number(read('holder')), 'SIGKILL');
  for (const name of ['holder', 'loaded']) rmSync(note(name), { force: true });
}

function commandOf(service) {
  const quoted = /^ExecStart=(.*)/m.exec(unit(service))[1].match(/"(\\.|[^"\\])*"/g);
  return quoted.map((word) => JSON.parse(word).replaceAll('%%', '%').replaceAll('$$', '$'));
}

async function holdSocket(name) {
  const path = /^ListenStream=(.*)/m.exec(unit(name))[1].replaceAll('%%', '%');
  const command = commandOf(name.replace(/socket$/, 'service')).map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  writeFileSync(note('run.sh'), `exec ${command.join(' ')}`);
  const wait = 'echo $$ > pid; LISTEN_PID=$$ exec systemd-socket-activate -E HOME /bin/sh run.sh';
  rmSync(path, { force: true });
  const holder = launch('systemd-socket-activate', '-l', path, '/bin/sh', '-c', `while :; do sh -c '${wait}'; done`);
  writeFileSync(note('holder'), String(holder));
  while (!existsSync(path)) await delay(10);
  execFileSync('chmod', ['600', path]);
  const knock = connect(path).on('error', () => {});
  while (!isDaemonRunning()) await delay(10);
  knock.destroy();
}

function startLoaded() {
  if (!read('loaded')) process.exit(113);
  if (!isDaemonRunning()) writeFileSync(note('pid'), String(launch(...JSON.parse(read('loaded')))));
}

function load(command) {
  if (read('loaded')) process.exit(5);
  writeFileSync(note('loaded'), JSON.stringify(command));
  startLoaded();
}

function programArguments(plist) {
  const array = /<array>.*<\/array>/s.exec(readFileSync(plist, 'utf8'))[0];
  const text = (xml) => xml.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
  return [...array.matchAll(/<string>(.*)<\/string>/g)].map(([, word]) => text(word));
}

const VERBS = {
  enable: ([first]) => (first.endsWith('.socket') ? holdSocket(first) : load(commandOf(first))),
  restart: ([socket]) => unload().then(() => holdSocket(socket)),
  start: startLoaded,
  stop: stopDaemon,
  disable: unload,
  'is-active'(units) {
    const active = units.map((name) => (name.endsWith('.socket') ? Boolean(read('holder')) : isDaemonRunning()));
    console.log(active.map((is) => (is ? 'active' : 'inactive')).join('\n'));
    process.exitCode = active.includes(true) ? 0 : 3;
  },
  'is-enabled': () => process.exit(read('loaded') ? 0 : 1),
  bootstrap: ([, plist]) => load(programArguments(plist)),
  kickstart: startLoaded,
  bootout: unload,
  print: ([target]) => process.exit(target.split('/').length === 3 && !read('loaded') ? 113 : 0),
};

if (read('refuse') === verb) {
  console.error(`${verb} was refused`);
  process.exit(1);
}
await VERBS[verb]?.(operands);
