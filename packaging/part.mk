EXTRA_DIST += packaging/debian packaging/opev.spec

if BASH_COMPLETION
dist_bashcompletion_DATA = packaging/bash/opev
endif

if OPROFILE_NAMES
oprofile_names = ocount operf opreport opannotate ophelp oparchive opgprof opimport \
	op-check-perfevents
endif

# Without -f, so that a stock OProfile in the same folder is never replaced.
install-exec-hook:
	cd '$(DESTDIR)$(bindir)' && for name in $(oprofile_names); do \
		test "`readlink $$name`" = opev || $(LN_S) opev $$name || exit; \
	done
	for name in $(oprofile_names); do \
		$(MKDIR_P) '$(DESTDIR)$(mandir)/man1' || exit; \
		page='$(DESTDIR)$(mandir)/man1'/$$name.1; \
		test -h "$$page" || $(LN_S) opev-oprofile.1 "$$page" || exit; \
	done

uninstall-hook:
	for name in $(oprofile_names); do \
		link='$(DESTDIR)$(bindir)'/$$name; \
		test "`readlink "$$link"`" != opev || rm "$$link" || exit; \
		page='$(DESTDIR)$(mandir)/man1'/$$name.1; \
		test "`readlink "$$page"`" != opev-oprofile.1 || rm "$$page" || exit; \
	done
