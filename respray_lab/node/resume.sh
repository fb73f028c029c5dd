#!/bin/bash
# After a restore, waits for what ran when the checkpoint was saved. What a scenario has broken on
# purpose never comes back, so each wait has an end.
timeout 60 systemctl is-system-running --wait >/dev/null
exec /opt/respray/node/standins/settle.sh
