lib_LTLIBRARIES = libkernel.la
libkernel_la_SOURCES = kernel.c answer.S
bin_PROGRAMS = app static
app_SOURCES = main.c
app_LDADD = libkernel.la
static_SOURCES = main.c
static_LDADD = libkernel.la
static_LDFLAGS = -static
