# shellcheck shell=sh
# Prints what a login and sudo have given this shell. It starts no program, since it runs so often.
echo respray login
export -p
umask
pwd
while read -r line; do
    case $line in Uid* | Gid* | Groups* | Cap* | NoNewPrivs* | Seccomp* | Cpus_allowed*) echo "$line" ;; esac
done </proc/$$/status
for file in limits cgroup oom_score_adj; do
    while read -r line; do echo "$line"; done </proc/$$/$file
done
