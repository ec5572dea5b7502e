; The Windows installer. It installs for one user, and so needs no administrator.
; scripts/build.py defines VERSION, APPLICATION, KILOBYTES, ICON and OUTPUT.

Unicode true
ManifestDPIAware true
SetCompressor lzma ; with zlib, the download is at its limit
RequestExecutionLevel user
Name "Fitwright"
BrandingText "Fitwright ${VERSION}"
OutFile "${OUTPUT}"

!define APPS_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Fitwright"
!define SUFFIX_KEY "Software\Classes\.fitwright"
!define TYPE "Fitwright.Project"
!define PROGRAM "$INSTDIR\fitwright.exe"

InstallDir "$LOCALAPPDATA\Programs\Fitwright"
InstallDirRegKey HKCU "${APPS_KEY}" "InstallLocation"

!include LogicLib.nsh
!include MUI2.nsh
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs Fitwright ${VERSION} for you alone, in place of any other version. \
    Your projects and settings are kept.$\r$\n$\r$\nClick Install to continue."
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing. Going on would leave it with half of its files.
!macro AwaitClosed FILE
    ${DoWhile} ${FileExists} "${FILE}"
        ClearErrors
        FileOpen $0 "${FILE}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "Fitwright is running. Close it, then retry." /SD IDCANCEL IDCANCEL`
            Abort "Fitwright is running, so nothing was changed."
        ${EndIf}
    ${Loop}
!macroend

; Only what the installer wrote: the user may have saved files beside the program.
!macro RemoveApplication
    !insertmacro AwaitClosed "${PROGRAM}"
    !insertmacro AwaitClosed "$INSTDIR\fitwright-cli.exe"
    ${If} ${FileExists} "$INSTDIR\uninstall.exe"
        RMDir /r "$INSTDIR\_internal"
    ${EndIf}
    Delete "${PROGRAM}"
    Delete "$INSTDIR\fitwright-cli.exe"
    Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
!macroend

!macro AnnounceAssociations
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Section
    !insertmacro RemoveApplication ; another version's libraries must not mix with these
    SetOutPath "$INSTDIR"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    File /r "${APPLICATION}\*"

    SetOutPath "$DOCUMENTS" ; the folder that the shortcut starts in
    CreateShortcut "$SMPROGRAMS\Fitwright.lnk" "${PROGRAM}"

    WriteRegStr HKCU "${SUFFIX_KEY}" "" "${TYPE}"
    WriteRegStr HKCU "Software\Classes\${TYPE}" "" "Fitwright project"
    WriteRegStr HKCU "Software\Classes\${TYPE}\DefaultIcon" "" "${PROGRAM},0"
    WriteRegStr HKCU "Software\Classes\${TYPE}\shell\open\command" "" '"${PROGRAM}" "%1"'
    !insertmacro AnnounceAssociations

    WriteRegStr HKCU "${APPS_KEY}" "DisplayName" "Fitwright"
    WriteRegStr HKCU "${APPS_KEY}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${APPS_KEY}" "DisplayIcon" "${PROGRAM}"
    WriteRegStr HKCU "${APPS_KEY}" "InstallLocation" "$INSTDIR"
    WriteRegStr HKCU "${APPS_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${APPS_KEY}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${APPS_KEY}" "EstimatedSize" ${KILOBYTES}
    WriteRegDWORD HKCU "${APPS_KEY}" "NoModify" 1
    WriteRegDWORD HKCU "${APPS_KEY}" "NoRepair" 1
SectionEnd

Section Uninstall
    !insertmacro RemoveApplication
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\Fitwright.lnk"
    DeleteRegKey HKCU "${SUFFIX_KEY}"
    DeleteRegKey HKCU "Software\Classes\${TYPE}"
    DeleteRegKey HKCU "${APPS_KEY}"
    !insertmacro AnnounceAssociations
SectionEnd
