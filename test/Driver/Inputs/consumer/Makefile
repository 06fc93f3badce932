app: ../main.c ../kernel.c
	clang -O2 -Werror $(shell pkg-config --cflags heddle) $^ -lm \
	  $(shell pkg-config --libs heddle) -o "$(OUT)"
