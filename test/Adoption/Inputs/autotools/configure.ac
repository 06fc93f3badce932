AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign -Wall -Werror])
AC_PROG_CC
AM_PROG_AR
AM_PROG_AS
LT_INIT
AC_SEARCH_LIBS([cos], [m])
AC_CHECK_FUNC([no_such_function], [AC_MSG_ERROR([a probe that must fail passed])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
