AC_PREREQ([2.69])
AC_INIT([opev], [0.3.0])
AC_CONFIG_SRCDIR([include/opev.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])
AM_MAINTAINER_MODE([enable])

AS_CASE([$program_transform_name], [s,x,x,|'s&^&&'], [],
  [AC_MSG_ERROR([opev starts its own programs by name, so they cannot be renamed])])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_LN_S
AC_PROG_AWK
LT_INIT([disable-static])
AC_SUBST([enable_static])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [false])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_CHECK_HEADER([linux/perf_event.h], [], [AC_MSG_ERROR([opev needs Linux's headers])])
AC_CHECK_DECL([PERF_PMU_TYPE_SHIFT], [],
  [AC_MSG_ERROR([opev needs the headers of Linux 5.13 or later, though it runs on older kernels])],
  [#include <linux/perf_event.h>])
AC_CHECK_HEADER([perfmon/pfmlib.h], [], [AC_MSG_ERROR([libpfm4's headers are missing])])
AC_SEARCH_LIBS([dlmopen], [dl], [], [AC_MSG_ERROR([opev needs dlmopen, as glibc has it])])
AC_SEARCH_LIBS([pthread_once], [pthread], [], [AC_MSG_ERROR([opev needs POSIX threads])])
PKG_CHECK_MODULES([POPT], [popt])

dnl OPEV_WITH(NAME, VARIABLE, MODULES, WHAT): used if found, an error if asked for and missing.
AC_DEFUN([OPEV_WITH], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1], [build $4 (default: if found)])],
    [], [with_$1=auto])
  AS_IF([test "$with_$1" != no], [
    PKG_CHECK_MODULES([$2], [$3], [with_$1=yes], [
      AS_IF([test "$with_$1" != auto], [AC_MSG_ERROR([--with-$1 needs $3])])
      with_$1=no])])
  AM_CONDITIONAL([WITH_$2], [test "$with_$1" = yes])
  AC_SUBST([with_$1])])

OPEV_WITH([jansson], [JANSSON], [jansson], [opev import json])
OPEV_WITH([elfutils], [ELFUTILS], [libdw libelf], [opev report])
AS_IF([test "$with_elfutils" = yes], [
  AC_CHECK_LIB([:libstdc++.so.6], [__cxa_demangle], [:],
    [AC_MSG_ERROR([opev report needs libstdc++.so.6: install it, or pass --without-elfutils])])])
OPEV_WITH([zstd], [ZSTD], [libzstd], [the reader of compressed profiles])
AS_IF([test "$with_zstd" = yes], [AC_DEFINE([HAVE_ZSTD], [1], [Define to read compressed profiles.])])

AC_ARG_WITH([libiberty], [AS_HELP_STRING([--with-libiberty],
  [demangle Rust's symbols (default: if found)])], [], [with_libiberty=auto])
AS_IF([test "$with_libiberty" != no], [
  AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [
    AC_CHECK_LIB([iberty], [rust_demangle_callback], [LIBIBERTY_LIBS=-liberty])
    break])
  AS_IF([test "$with_libiberty$LIBIBERTY_LIBS" = yes],
    [AC_MSG_ERROR([--with-libiberty needs the libiberty of binutils 2.36 or later])])])
AS_IF([test -n "$LIBIBERTY_LIBS"],
  [with_libiberty=yes; AC_DEFINE([HAVE_LIBIBERTY], [1], [Define to demangle Rust's symbols.])],
  [with_libiberty=no])
AC_SUBST([LIBIBERTY_LIBS])
AC_SUBST([with_libiberty])
OPEV_WITH([cunit], [CUNIT], [cunit], [the unit tests])

AC_ARG_WITH([event-lists], [AS_HELP_STRING([--with-event-lists=DIR],
  [install the vendors' tables with descriptions, from a Linux tools/perf/pmu-events/arch])],
  [], [with_event_lists=no])
AS_IF([test "$with_event_lists" != no], [
  AS_IF([test "$with_jansson$cross_compiling" != yesno],
    [AC_MSG_ERROR([--with-event-lists runs the importer, which needs jansson and a native build])])
  AS_IF([test -f "$with_event_lists/x86/mapfile.csv"], [],
    [AC_MSG_ERROR([--with-event-lists needs a tools/perf/pmu-events/arch folder])])
  AC_SUBST([event_lists], [`cd "$with_event_lists" && pwd`])])
AM_CONDITIONAL([WITH_EVENT_LISTS], [test "$with_event_lists" != no])

AC_ARG_ENABLE([oprofile-names], [AS_HELP_STRING([--enable-oprofile-names],
  [install ocount, operf, opreport, opannotate and ophelp as names for opev's commands])],
  [], [enable_oprofile_names=no])
AS_IF([test "$enable_oprofile_names$with_elfutils" = yesno],
  [AC_MSG_ERROR([--enable-oprofile-names needs elfutils, for opreport])])
AM_CONDITIONAL([OPROFILE_NAMES], [test "$enable_oprofile_names" = yes])

AC_ARG_WITH([bashcompletiondir], [AS_HELP_STRING([--with-bashcompletiondir=DIR],
  [where the completion goes, or no (default: DATADIR/bash-completion/completions)])],
  [], [with_bashcompletiondir=yes])
AS_IF([test "$with_bashcompletiondir" = yes],
  [with_bashcompletiondir='${datadir}/bash-completion/completions'])
AC_SUBST([bashcompletiondir], [$with_bashcompletiondir])
AM_CONDITIONAL([BASH_COMPLETION], [test "$with_bashcompletiondir" != no])

WARN_CFLAGS="-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings"
WARN_CFLAGS="$WARN_CFLAGS -Wcast-qual -Wstrict-prototypes -Wmissing-prototypes"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_CONFIG_FILES([Makefile libop/opev.pc])
AC_CONFIG_FILES([uninstalled], [chmod +x uninstalled])
AC_OUTPUT

AC_MSG_NOTICE([import json: $with_jansson; report: $with_elfutils; unit tests: $with_cunit])
AC_MSG_NOTICE([compressed profiles: $with_zstd; Rust names: $with_libiberty])
