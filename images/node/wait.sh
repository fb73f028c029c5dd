#!/bin/bash
# PID 1 of every container until respray has uploaded its files and names the program to become.
set -eu
mkdir -p /run/respray
mkfifo /run/respray/start.new
mv /run/respray/start.new /run/respray/start
read -r -a program </run/respray/start
exec "${program[@]}"
