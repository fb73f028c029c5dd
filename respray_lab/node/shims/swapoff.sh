#!/bin/bash
# A node has no swap of its own, and the host's is not its to turn off.
exit 0
