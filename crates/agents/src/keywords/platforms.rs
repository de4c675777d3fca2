//! Keywords for kinds of device.

pub(super) const PHONES: &str = "iphone, <ipod>, <ios>, (iph, windows phone, windows ce>, \
    windows mobile, iemobile, blackberry, <bb10, symbian, symbos, series60, series40, <s60, \
    <nokia, sonyericsson, <samsung-, <midp, <cldc, <j2me, <brew>, <bada>, kaios, <maemo, <meego, \
    sailfish, palmos, palmsource, <webos/, <docomo, <kddi, <softbank, up.browser, <wap>, <wap2, \
    obigo, teleca, <maui>, opera mini, opera mobi, ucweb, (mobile;, wpdesktop, <xblwp, <willcom, <fb4a, <fbios";

pub(super) const TABLETS: &str = "<ipad, tablet;, tablet), tablet build, tablet safari, \
    tablet os, tablet browser, opera tablet, <tab>, <pad>, mediapad, matepad, playbook, touchpad, \
    <kindle, <silk/, <nook>, <sm-t, <sm-x, <sm-p, <gt-p, <nexus 7, <nexus 9, <nexus 10, lenovo tb";

pub(super) const APPLIANCES: &str = "<tv>, smarttv, hbbtv, googletv, androidtv, appletv, <tvos, \
    <dtv>, nettv, tvbox, <stb>, <web0s, netcast, <bravia, <viera, <aquosbrowser, <vidaa, <roku, \
    <crkey, chromecast, <aftb, <aftk, <aftm, <aftn, <afts, <aftt, <mibox, <mitv, playstation, \
    tv box, <xbox, nintendo, <ouya, <sonos/, webtv, oculusbrowser, <vr safari, <watchos, wear os, <tesla/, qtcarbrowser";

pub(super) const COMPUTERS: &str = "windows, <win32, <win64, <win9, <winnt, <win10, macintosh, \
    mac os, <macos, mac_p, macbook, <imac, <macmini, <macpro, <x11, linux, <cros>, bsd>, <sunos, \
    <haiku, <beos, <amiga, <morphos, <os/2, <risc os, <inferno, <irix, <qnx, fuchsia, <syllable";

pub(super) const LEGACY_BROWSERS: &str = "<msie, konqueror, <opera>, netfront, <icab, omniweb, \
    <amiga, <beos, <haiku, <os/2, <risc os, <midp, teleca, polaris, obigo, <ucweb, <abrowse, \
    <dillo";

/// Apple's apps name only their network library, CFNetwork, and Darwin.
pub(super) const STANDALONE: &str = "<lynx/, <elinks, <links (, <w3m/, <dillo/, <netsurf/, \
    mosaic/, <amiga, <morphos, <beos, <haiku, <inferno, <risc os, gog galaxy, microsoft office/, <quicktime/, <googleapp/, cfnetwork/";
