#!/bin/bash
echo "Module                  Size  Used by"
cut -d ' ' -f 1-3 /run/respray/modules
