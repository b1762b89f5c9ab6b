/*
 * cordon __complete WORD...: what could stand in place of the last word, for the scripts in
 * completions/. The words are those after "cordon". The output is private to a release:
 *
 *   WORD<tab>SUMMARY   a candidate, which the shell matches against what was typed
 *   :KIND              the shell's own files, directories, programs, variables, users or hosts
 *   :command N         a command line of its own starts at word N, where "cordon" is word 0
 */
#pragma once

int complete_words(int argc, char **argv);
