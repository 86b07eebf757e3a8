/** A short flag that takes a credential, for the programs that have it. */
export interface Convention {
  programs: RegExp;
  /** Matches the flag at the start of a word. The value is the rest of that word, or else the next. */
  flag: RegExp;
  /** Where only a part of the value is secret: the first group that matches. */
  part?: RegExp;
  name?: string;
}

/** Some services take their key as the user, with no password. */
const LOGIN = /^[^:]*:(.+)|^(.+):$/ds;

export const CONVENTIONS: Convention[] = [
  {
    programs:
      /^((mysql|mariadb-?)(admin|binlog|check|dump|import|pump|sh|show)?|mongo(sh|dump|restore|export|import|stat|top|files)?|cypher-shell|cqlsh|beeline|rabbitmqadmin|sshpass|7z[arz]?|(un)?rar)$/,
    flag: /^-p/,
  },
  { programs: /^(sqlcmd|mssql-cli|bcp|[ot]sql|mosquitto_(pub|sub|rr)|ipmitool|(un)?zip)$/, flag: /^-P/ },
  { programs: /^(redis|valkey|keydb)-(cli|benchmark)$/, flag: /^-a/ },
  { programs: /^ldap(search|add|modify|delete|whoami)$/, flag: /^-w/ },
  { programs: /^influx$/, flag: /^-t(?!ype)/, name: 'token' },
  { programs: /^curl$/, flag: /^(-[fiIkLNsSv]*[uU]|--(proxy-)?user(?![\w-]))/, part: LOGIN },
  { programs: /^curl$/, flag: /^-[fiIkLNsSv]*b/, part: /^([^=]*=.*)/ds, name: 'cookie' },
  { programs: /^curl$/, flag: /^(-E|--cert(?![\w-]))/, part: LOGIN },
  { programs: /^(https?|xhs?)$/, flag: /^-a/, part: LOGIN },
  { programs: /^(smbclient|rpcclient)$/, flag: /^(-U|--user(?![\w-]))/, part: /%(.+)/ds },
  { programs: /^lftp$/, flag: /^-u/, part: /,(.+)/ds },
  // Its login is a word of its own, with no flag.
  { programs: /^(sqlplus|sql|rman|expdp|impdp)$/, flag: /^(?=\w+\/)/, part: /^\w+\/([^/@.]+)(?:@|$)/d },
];

/** Programs that run another. Their own `-p` is a package, a port or a project, which whoever approves has to see. */
export const LAUNCHER =
  /^(npx|npm|pnpm|pnpx|yarn|bunx?|deno|node|tsx|uvx?|pipx|python[\d.]*|conda|cargo|dotnet|nix-shell|docker(-compose)?|podman|nerdctl|kubectl|ssh|sshpass|sudo|env|exec|wsl|mkdir)$/;
/** Launchers whose names no database or folder has, so that they are known behind a wrapper such as `cmd /c`. */
export const ALWAYS_A_PROGRAM = /^(npx|pnpx|bunx|uvx|pipx|sshpass)$/;
export const LAUNCHER_VERB = /^(run|dlx|x|tool|compose|container)$/;

/** What follows one of these is its value, and so not the program, even if a container or a host is called `mysql`. */
export const TAKES_A_NAME =
  /^(-[ehlpuvw]|--(add-host|bin|cache(-dir)?|cap-(add|drop)|context|cpus|device|directory|dns|env|env-file|expose|features|from|gpus|host|hostname|(extra-|default-)?index(-url)?|label|link|log-(driver|opt)|manifest-path|memory|mount|name|net|network|package|platform|prefix|project|publish|pull|python|registry|restart|security-opt|tmpfs|transport|ulimit|user|volume|with|workdir))$/;

/** Servers for these tend to copy the flags of the database's own client. */
export const DATABASE = /mysql|mariadb|mongo|postgres|mssql|sqlserver|oracle|neo4j|cassandra|clickhouse|redis|valkey/i;

/** From a path, an image or a package: `mysql` for `/usr/bin/mysql`, `bitnami/mysql:8` and `mysql@2`. */
export function programName(word: string): string {
  const last = word.slice(Math.max(word.lastIndexOf('/'), word.lastIndexOf('\\')) + 1);
  return last.replace(/[:@].*|\.(exe|cmd)$/is, '').toLowerCase();
}
