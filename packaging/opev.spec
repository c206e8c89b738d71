Name:           opev
Version:        0.3.0
Release:        1%{?dist}
Summary:        Performance events defined in text files, for every profiler
# libiberty is linked statically into the programs that read profiles.
License:        MIT AND LGPL-2.0-or-later
Source0:        opev-%{version}.tar.gz

BuildRequires:  binutils-devel
BuildRequires:  gcc
BuildRequires:  libpfm-devel
BuildRequires:  libstdc++
BuildRequires:  make
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(popt)
# For the tests.
BuildRequires:  jq
BuildRequires:  pkgconfig(cunit)

# The commands and plugins use the library's private symbols.
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Requires:       %{name}-data = %{version}-%{release}
Suggests:       binutils
Suggests:       perf

# Plugins are not libraries to link against.
%global __provides_exclude_from ^%{_libdir}/opev/

%description
With opev, a performance event is defined once, in a text file, and can then
be counted, sampled, or given to an unmodified perf, OProfile or PAPI program.

%package oprofile
Summary:        OProfile's commands, run by opev
Requires:       %{name}%{?_isa} = %{version}-%{release}
Conflicts:      oprofile

%description oprofile
Makes opev stand in for OProfile: it has ocount, operf, opreport, opannotate,
oparchive, opgprof and ophelp, with their options and layouts.

%package libs
Summary:        Shared library of opev
Requires:       %{name}-data >= %{version}-%{release}
# It is loaded with dlopen(), which the dependency generator cannot see.
Requires:       libpfm%{?_isa}

%description libs
libopev turns the name of a performance event into the attributes that
perf_event_open(2) takes, using event files, libpfm4 and sysfs.

%package devel
Summary:        Development files for libopev
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description devel
The headers for programs and plugins that use libopev, and opev.pc.

%package data
Summary:        Event files for opev
BuildArch:      noarch

%description data
The CPU map, the event files of every architecture, and the folders in which
other packages and the administrator add their own.

%prep
%autosetup

%build
# Told that the loader searches the library's folder, libtool writes no run path.
export LT_SYS_LIBRARY_PATH=%{_libdir}
%configure --docdir=%{_docdir}/%{name} --with-jansson --with-elfutils \
    --with-zstd --with-libiberty --enable-oprofile-names
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete

%check
%make_build check

%files
%{_bindir}/opev
%{_libdir}/opev/
%{_libexecdir}/opev/
%{_datadir}/bash-completion/
%{_docdir}/%{name}/
%{_mandir}/man1/opev*

%files oprofile
%{_bindir}/ocount
%{_bindir}/op-check-perfevents
%{_bindir}/opannotate
%{_bindir}/oparchive
%{_bindir}/operf
%{_bindir}/opgprof
%{_bindir}/ophelp
%{_bindir}/opimport
%{_bindir}/opreport
%{_datadir}/doc/oprofile-opev/
%{_mandir}/man1/ocount.1*
%{_mandir}/man1/op-check-perfevents.1*
%{_mandir}/man1/opannotate.1*
%{_mandir}/man1/oparchive.1*
%{_mandir}/man1/operf.1*
%{_mandir}/man1/opgprof.1*
%{_mandir}/man1/ophelp.1*
%{_mandir}/man1/opimport.1*
%{_mandir}/man1/opreport.1*

%files libs
%{_libdir}/libopev.so.0*

%files devel
%{_includedir}/*
%{_libdir}/libopev.so
%{_libdir}/pkgconfig/opev.pc
%{_mandir}/man3/*

%files data
%license LICENSE
%dir %{_sysconfdir}/opev
%dir %{_sysconfdir}/opev/events.d
%{_datadir}/opev/
%{_mandir}/man5/*

%changelog
* Tue Dec 29 2026 The opev maintainers <maintainers@opev.example> - 0.3.0-1
- New upstream release.

* Tue Dec 29 2026 The opev maintainers <maintainers@opev.example> - 0.2.0-1
- New upstream release.

* Fri Dec 25 2026 The opev maintainers <maintainers@opev.example> - 0.1.0-1
- First release.
