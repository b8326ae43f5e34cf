#!/bin/sh
# Writes .env beside this script, with new secrets that only its owner can read. Never replaces one.
# Also makes the folder `corpora`, which the containers share with the host.
set -euC
cd "$(dirname "$0")"
umask 077
random() { od -An -N20 -tx1 /dev/urandom | tr -d ' \n'; }
user=$(id -u)
[ "$user" != 0 ] || user=1000 # the containers never run as root
{
  echo "USER_ID=$user"
  echo "LABEL_STUDIO_EMAIL=annotator@example.com"
  for name in LABEL_STUDIO_PASSWORD LABEL_STUDIO_TOKEN ARCLOOP_SECRET POSTGRES_PASSWORD REDIS_PASSWORD; do
    echo "$name=$(random)"
  done
} >.env
mkdir -p corpora
chown "$user" corpora
echo "Wrote $PWD/.env, which holds the Label Studio login. Put files to import in $PWD/corpora."
