-- The files of the ConfigMap NAME-pgbackrest, which Pods have in /etc/repository. Changing them restarts nobody.
local scripts = {}

scripts.pgbackrest = [[
#!/bin/sh
# pgBackRest, with the keys from the files beside this one.
for file in /etc/repository/PGBACKREST_*; do
  [ ! -e "$file" ] || export "${file##*/}=$(cat "$file")"
done
PGBACKREST_PG1_PATH=$PGDATA exec pgbackrest "$@"
]]

scripts["pgbackrest-archive"] = [[
#!/bin/sh
# The archive_command, in which pgBackRest looks for its name. Notes its last error, and the last commit archived.
PATH=${PG_BIN:-/bin}:$PATH notes=$PGDATA.archive
said=/run/postgresql/archive.log
# A server that is stopping waits for this. So while the repository is down anyway, it gives up at once.
push() {
  /etc/repository/pgbackrest archive-push "$1" >"$said" 2>&1 &
  while [ -e "$notes/error" ] && [ -e "/proc/$!" ]; do
    if grep -q ^stopping "$PGDATA/postmaster.pid"; then kill -KILL $!; exit 1; fi
    sleep 0.2
  done
  wait $!
}
if ! push "$1" && ! { grep -q FileMissingError "$said" && /etc/repository/pgbackrest stanza-create && push "$1"; }; then
  mkdir -p "$notes" && tee "$notes/error" <"$said" >&2
  exit 1
fi
mkdir -p "$notes" && rm -f "$notes/error"
commit=$(TZ=UTC pg_waldump --rmgr=Transaction "$1" 2>/dev/null | grep -o 'desc: COMMIT [-0-9]* [0-9:]*' | tail -n 1)
[ -z "$commit" ] || { echo "${commit#desc: COMMIT }" >"$notes/commit.new" && mv "$notes/commit.new" "$notes/commit"; }
]]

scripts.backup = [[
#!/bin/sh
# backup FOLDER TYPE KEEP: takes a backup, and leaves `done` or `failed` in the folder.
run=/etc/repository/pgbackrest
if { $run stanza-create && $run backup --type="$2" --repo1-retention-full="$3" --start-fast &&
  $run info --output=json >"$1/info"; } >"$1/log" 2>&1; then mv "$1/info" "$1/done"; else mv "$1/log" "$1/failed"; fi
]]

scripts.seed = [[
#!/bin/sh
# Makes a replica from the last backup. If it fails, Patroni copies the primary.
/etc/repository/pgbackrest restore --type=standby --log-level-console=error && touch "$PGDATA.seeded" && exit
rm -rf "$PGDATA"
exit 1
]]

scripts.catchup = [[
#!/bin/sh
# catchup NAME FILE: a replica's restore_command. It asks the archive only for as long as a seeded replica gets its
# WAL from there, so that a repository that is down delays no failover.
[ -n "$(find "$PGDATA.seeded" -mmin -10 2>/dev/null)" ] || exit 1
/etc/repository/pgbackrest archive-get "$1" "$2" && touch "$PGDATA.seeded"
]]

scripts.fetch = [[
#!/bin/sh
# fetch NAME FILE: the restore_command of a restore. PostgreSQL would take any status below 126 for the archive's end.
/etc/repository/pgbackrest archive-get "$1" "$2" && exit
[ $? = 1 ] && exit 1 || exit 200
]]

scripts.recover = [[
# For `.`: restores into $PGDATA, up to $TARGET or the end, and leaves a server that only this container can reach.
PATH=${PG_BIN:-/bin}:$PATH log=/run/postgresql/recovery.log
export PGHOST=/run/postgresql PGUSER=postgres PGDATABASE=postgres
fail() {
  printf 'neap: %s\n' "$*" | tee /dev/termination-log >&2
  exit 1
}
cause() {
  grep -m 1 -e ERROR -e FATAL "$log" | sed -E 's/.*(ERROR|FATAL): +//'
}

rm -rf "$PGDATA" && mkdir -m 700 "$PGDATA" || fail "cannot write to the claim"
if ! /etc/repository/pgbackrest restore ${TARGET:+--type=time "--target=$TARGET" --target-action=promote} \
  '--recovery-option=restore_command=/etc/repository/fetch %f "%p"' >"$log" 2>&1; then
  cat "$log" >&2
  grep -q 'CryptoError\|FormatError\|was the repo encrypted' "$log" &&
    fail "the repository cannot be decrypted; check encryptionSecret"
  grep -q 'stop time less than' "$log" && fail "the target $TARGET is before the end of the oldest backup"
  grep -q 'FileMissingError\|no backup set' "$log" && fail "there is no backup in $PGBACKREST_REPO1_PATH"
  fail "the restore failed: $(cause)"
fi

echo 'local all all trust' >/run/postgresql/hba.conf
postgres -c archive_mode=off -c hot_standby=off -c ssl=off -c listen_addresses= -c synchronous_standby_names= \
  -c hba_file=/run/postgresql/hba.conf -c ident_file=/dev/null -c shared_buffers=128MB -c huge_pages=off \
  -c logging_collector=off -c log_destination=stderr -c log_timezone=UTC -c lc_messages=C -c log_min_messages=warning \
  >"$log" 2>&1 &
server=$!
until pg_isready -q; do
  sleep 1
  [ ! -e "/proc/$server" ] || continue
  cat "$log" >&2
  last=$(sed -n 's/.*last completed transaction was at log time //p' "$log")
  grep -q 'recovery ended before configured' "$log" &&
    fail "the target $TARGET is after the last commit in the archive${last:+, at $last}"
  grep -q 'before consistent recovery point' "$log" && fail "the target $TARGET is before the end of the oldest backup"
  fail "the recovery failed: $(cause)"
done
log=/run/postgresql/psql.log
]]

scripts.restore = [[
#!/bin/sh
# Gives a new cluster's first instance its data. The folder gets its name only once it is whole.
[ ! -e "$PGDATA/PG_VERSION" ] && [ "$(cat /etc/repository/founder)" = "$MEMBER" ] || exit 0
final=$PGDATA PGDATA=$PGDATA.restoring
. /etc/repository/recover
PGOPTIONS='-c log_statement=none -c log_min_duration_statement=-1 -c log_min_error_statement=panic
  -c pg_stat_statements.track=none' psql -X -q -v ON_ERROR_STOP=1 -v VERBOSITY=terse >"$log" 2>&1 <<'END' ||
\set superuser `printenv SUPERUSER_PASSWORD`
\set replication `printenv REPLICATION_PASSWORD`
alter role postgres password :'superuser';
alter role replicator password :'replication';
alter system reset restore_command;
alter system reset recovery_target_time;
alter system reset recovery_target_action;
END
  fail "the passwords cannot be set: $(cause)"
pg_ctl stop --timeout=3600 || fail "the restored server does not stop"
rm -f "$PGDATA/patroni.dynamic.json"
mv -T "$PGDATA" "$final"
]]

scripts.verify = [[
#!/bin/sh
# Restores into a scratch claim, and ends with the first row of $QUERY as its message.
. /etc/repository/recover
rows=$(PGDATABASE=$DATABASE psql -X -q -At --file=- -v ON_ERROR_STOP=1 2>"$log" <<END
select convert_from(decode('$QUERY', 'base64'), 'UTF8') \\gexec
END
) || fail "the query failed: $(cause)"
[ -n "$rows" ] || fail "the query gave no row"
[ "$rows" != f ] || fail "the query gave false"
printf '%s\n' "$rows" | head -n 1 | head -c 1000 >/dev/termination-log
pg_ctl stop --mode=immediate
]]

return scripts
