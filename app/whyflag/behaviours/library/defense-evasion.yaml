version: 1
rules:
  - id: bypass-amsi
    name: Turns off the Antimalware Scan Interface
    description: After this, antivirus no longer sees the code that the script runs.
    severity: critical
    attack: [T1562.001]
    match:
      any:
        - uses: amsiinitfailed|amsiutils|amsicontext|amsisession
        - all:
            - command: where-object
              with: '*initfailed*|*iutils*|*icontext*'
            - method: setvalue|getvalue
        - all:
            - uses: amsiscanbuffer|amsiopensession
            - uses: virtualprotect|getprocaddress|writeprocessmemory
        - command: remove-item|del|erase|rd|rmdir|reg
          with: amsi\providers
          without: query
        - registry: amsienable
          with: '0'
        - command: '*amsibypass*|*bypassamsi*|bypass-amsi'
    must_match: $type.GetField('amsiInitFailed')
    must_not_match: Select-String -Path a.log -Pattern 'amsiInitFailed'

  - id: disable-defender
    name: Turns off protection in Microsoft Defender
    description: Malware that comes next is then neither stopped nor reported.
    severity: high
    attack: [T1562.001]
    replaces: [change-defender-setting]
    match:
      any:
        - command: set-mppreference
          with:
            - [-disablerealtimemonitoring true, -disablerealtimemonitoring 1, -disablebehaviormonitoring true, -disablebehaviormonitoring
                1, -disableioavprotection true, -disableioavprotection 1, -disablescriptscanning true, -disablescriptscanning
                1, -disableblockatfirstseen true, -disableblockatfirstseen 1, -disableintrusionpreventionsystem true,
              -drtm true, -drtm 1]
        - command: set-mppreference
          with:
            - [-mapsreporting 0, -mapsreporting disabled, -submitsamplesconsent 2, -submitsamplesconsent neversend,
              -enablecontrolledfolderaccess disabled, '*threatdefaultaction allow', '*threatdefaultaction 6']
        - registry: [disableantispyware, disableantivirus, disablerealtimemonitoring, disablebehaviormonitoring, disableonaccessprotection,
            disableioavprotection, disablescriptscanning, disablescanonrealtimeenable]
          with: '1'
        - registry: tamperprotection
          with: '0'
        - command: mpcmdrun
          with: -removedefinitions
        - command: uninstall-windowsfeature|disable-windowsoptionalfeature|dism
          with: windows-defender*
          without: /enable-feature
    must_match: Set-MpPreference -DisableRealtimeMonitoring $true
    must_not_match: Set-MpPreference -DisableRealtimeMonitoring $false

  - id: defender-exclusion
    name: Excludes something from Microsoft Defender's scans
    description: Whatever is put there is never scanned.
    severity: medium
    attack: [T1562.001]
    replaces: [change-defender-setting]
    match:
      any:
        - command: add-mppreference|set-mppreference
          with:
            - [-exclusionpath, -exclusionprocess, -exclusionextension, -exclusionipaddress, -attacksurfacereductiononlyexclusions]
        - registry: windows defender\exclusions
        - command: wmic
          with: [msft_mppreference, exclusion*]
    must_match: Add-MpPreference -ExclusionPath D:\Builds
    must_not_match: Remove-MpPreference -ExclusionPath D:\Builds

  - id: defender-broad-exclusion
    name: Excludes programs or a user's folders from Microsoft Defender's scans
    description: These are the places and types that malware is dropped in.
    severity: high
    attack: [T1562.001]
    replaces: [defender-exclusion]
    match:
      any:
        - command: add-mppreference|set-mppreference
          with:
            - [-exclusionextension *exe, -exclusionextension *dll, -exclusionextension *ps1, -exclusionprocess *powershell*,
              '$env:temp', '$env:appdata', '$env:userprofile', '$env:localappdata', users\public, windows\temp, appdata]
        - command: add-mppreference|set-mppreference
          with: [-exclusionpath, 'c:\<end>|c:\users<end>|c:\windows<end>|c:\programdata<end>']
    must_match: Add-MpPreference -ExclusionPath $env:TEMP
    must_not_match: Add-MpPreference -ExclusionPath D:\Builds

  - id: stop-security-product
    name: Stops or removes a security product
    description: The host is then unwatched.
    severity: high
    attack: [T1562.001]
    replaces: [stop-service, stop-process]
    match:
      any:
        - command: stop-service|stop-process|taskkill
          with:
            - [windefend, windows defender, microsoft defender, msmpeng*, wdnissvc, sense, mssense*, sysmon, sysmon64,
              csfalcon*, sentinelagent*, cbdefense, carbonblack, mcshield, mcafee*, savservice, sophos*, ekrn*, avp,
              cylance*, sepmasterservice, mbamservice*, securityhealthservice, wscsvc]
        - command: net|net1|sc
          with:
            - stop|delete|disabled
            - [windefend, windows defender, microsoft defender, msmpeng*, wdnissvc, sense, mssense*, sysmon, sysmon64,
              csfalcon*, sentinelagent*, cbdefense, carbonblack, mcshield, mcafee*, savservice, sophos*, ekrn*, avp,
              cylance*, sepmasterservice, mbamservice*, securityhealthservice, wscsvc]
        - command: set-service
          with:
            - disabled
            - [windefend, windows defender, microsoft defender, msmpeng*, wdnissvc, sense, mssense*, sysmon, sysmon64,
              csfalcon*, sentinelagent*, cbdefense, carbonblack, mcshield, mcafee*, savservice, sophos*, ekrn*, avp,
              cylance*, sepmasterservice, mbamservice*, securityhealthservice, wscsvc]
        - command: fltmc
          with: unload
        - all:
            - command: stop-service|stop-process|set-service
              from: get-service|get-process
            - command: get-service|get-process
              with:
                - [windefend, windows defender, microsoft defender, msmpeng*, wdnissvc, sense, mssense*, sysmon, sysmon64,
                  csfalcon*, sentinelagent*, cbdefense, carbonblack, mcshield, mcafee*, savservice, sophos*, ekrn*,
                  avp, cylance*, sepmasterservice, mbamservice*, securityhealthservice, wscsvc]
          within: 0
        - registry: [services\windefend, services\wdfilter, services\wdnissvc, services\sense, services\sysmon*]
          with: [start, '4']
        - command: sysmon|sysmon64
          with: -u
        - command: schtasks
          with: [windows defender, /disable|/delete]
    must_match: sc.exe stop WinDefend
    must_not_match: sc.exe query WinDefend

  - id: disable-script-logging
    name: Turns off PowerShell's logging from inside
    description: What the script does next leaves no record.
    severity: critical
    attack: [T1562.002]
    match:
      any:
        - method: getfield
          with: cachedgrouppolicysettings|etwprovider
        - method: gettype
          with: '*psetwlogprovider'
        - all:
            - uses: etweventwrite
            - uses: virtualprotect|writeprocessmemory
    must_match: $utilities.GetField('cachedGroupPolicySettings', $flags)
    must_not_match: $utilities.GetField('name', $flags)

  - id: disable-logging
    name: Turns off auditing or an event log
    description: What happens next leaves no record.
    severity: high
    attack: [T1562.002]
    match:
      any:
        - command: auditpol
          with: /clear|/remove|/success disable
        - command: wevtutil
          with: [sl|set-log, '/e:false|/enabled:false']
        - command: stop-service|set-service|sc|net
          with: eventlog
          without: query|start|automatic|qc
        - command: logman
          with: [stop|delete|update, -ets, eventlog*|defender*|sysmon*|*powershell*]
        - command: remove-etwtraceprovider|invoke-phant0m|remove-eventlog
        - registry: [enablescriptblocklogging, enablemodulelogging, enabletranscripting, etwenabled, complus_etwenabled]
          with: '0'
        - registry: control\minint
        - command: set|setx
          with: complus_etwenabled 0
        - registry: winevt\channels|wmi\autologger\eventlog*
          with: [enabled|start, '0']
        - command: appcmd
          with: dontlog true
    must_match: auditpol /clear /y
    must_not_match: auditpol /get /category:*

  - id: disable-history
    name: Turns off or deletes the shell's history
    description: The commands that were typed can then not be seen.
    severity: medium
    attack: [T1562.003, T1070.003]
    match:
      any:
        - command: set-psreadlineoption
          with: savenothing|-addtohistoryhandler
        - command: clear-history
        - command: remove-item|del|erase|rd|rmdir|clear-content
          with: consolehost_history*
        - command: remove-item|del|erase|rd|rmdir|clear-content
          from: get-psreadlineoption
    must_match: Set-PSReadLineOption -HistorySaveStyle SaveNothing
    must_not_match: Set-PSReadLineOption -EditMode Emacs

  - id: clear-event-log
    name: Clears an event log
    description: This destroys the record of what happened before.
    severity: high
    attack: [T1070.001]
    match:
      any:
        - command: wevtutil
          with: cl|clear-log
        - command: clear-eventlog
        - method: clearlog|cleareventlog
        - command: wmic
          with: cleareventlog
        - method: clear
          from: get-eventlog
        - command: remove-item|del|erase|rd|rmdir
          with: winevt\logs
    must_match: wevtutil cl Application
    must_not_match: wevtutil qe Application

  - id: delete-forensic-traces
    name: Deletes the traces that investigators rely on
    description: The change journal, prefetch files and run history show what was run.
    severity: high
    attack: [T1070.004]
    replaces: [delete-file]
    match:
      any:
        - command: fsutil
          with: deletejournal
        - command: remove-item|del|erase|rd|rmdir
          with: prefetch\*.pf
        - command: reg|remove-item|del|erase|rd|rmdir|remove-itemproperty
          with: runmru|terminal server client
          without: query|add
    must_match: 'fsutil usn deletejournal /d C:'
    must_not_match: 'fsutil usn queryjournal C:'

  - id: delete-file
    name: Deletes files
    description: Intruders delete their tools after use.
    severity: info
    attack: [T1070.004]
    match:
      command: remove-item|del|erase|rd|rmdir
      without: hklm|hkcu|hkcr|env:*|variable:*|function:*|alias:*
    must_match: Remove-Item a.tmp
    must_not_match: Remove-Item HKCU:\Software\Example

  - id: remove-share
    name: Removes a network share or a connection to one
    description: Intruders do this to tidy up after moving between hosts.
    severity: info
    attack: [T1070.005]
    match:
      any:
        - command: net|net1
          with: [use|share, /delete|/d]
        - command: remove-smbshare|remove-fileshare|remove-smbmapping
    must_match: 'net use Z: /delete'
    must_not_match: net use

  - id: change-file-times
    name: Changes a file's timestamps
    description: A planted file can then pass for an old one.
    severity: medium
    attack: [T1070.006]
    match:
      any:
        - property: creationtime|lastwritetime|lastaccesstime|creationtimeutc|lastwritetimeutc
        - method: setcreationtime|setlastwritetime|setlastaccesstime
    must_match: (Get-Item a.txt).CreationTime = '2001-01-01'
    must_not_match: (Get-Item a.txt).CreationTime

  - id: disable-firewall
    name: Turns off the firewall
    description: Every port of the host can then be reached.
    severity: high
    attack: [T1562.004]
    replaces: [change-firewall]
    match:
      any:
        - command: netsh
          with: ['*firewall', state off|opmode disable|mode disable]
        - command: set-netfirewallprofile
          with: -enabled false|-enabled 0
        - registry: enablefirewall
          with: '0'
    must_match: netsh advfirewall set allprofiles state off
    must_not_match: netsh advfirewall set allprofiles state on

  - id: change-firewall
    name: Changes firewall rules
    description: A new rule can let an intruder in, or cut a security product off.
    severity: low
    attack: [T1562.004]
    match:
      any:
        - command: netsh
          with: ['*firewall', add|set|delete]
        - command: [new-netfirewallrule, set-netfirewallrule, enable-netfirewallrule, disable-netfirewallrule]
    must_match: New-NetFirewallRule -DisplayName Example -LocalPort 8080
    must_not_match: Get-NetFirewallRule

  - id: weaken-security-setting
    name: Weakens a security setting of Windows or Office
    description: Each of these removes a barrier that attacks have to pass.
    severity: medium
    attack: [T1562.001, T1112]
    match:
      any:
        - registry: [vbawarnings, accessvbom, disableinternetfilesinpv, disableattachementsinpv, disableunsafelocationsinpv,
            localaccounttokenfilterpolicy, disablerestrictedadmin, allowencryptionoracle, savezoneinformation, disabletaskmgr,
            disableregistrytools, disablecmd, hidescahealth, notification_suppress, disableenhancednotifications,
            alwaysinstallelevated]
        - registry: [enablesmartscreen, smartscreenenabled, enablevirtualizationbasedsecurity, lsacfgflags, hypervisorenforcedcodeintegrity,
            vulnerabledriverblocklistenable]
          with: 0|off
    must_match: reg add HKLM\Software\Policies\Microsoft\Windows\System /v EnableSmartScreen /d 0
    must_not_match: reg add HKLM\Software\Policies\Microsoft\Windows\System /v EnableSmartScreen /d 1

  - id: bypass-execution-policy
    name: Lifts PowerShell's execution policy
    description: Unsigned scripts can then run. Installers often do this too.
    severity: info
    attack: [T1059.001]
    match:
      command: set-executionpolicy
      with: bypass|unrestricted
    must_match: Set-ExecutionPolicy Bypass -Scope Process
    must_not_match: Set-ExecutionPolicy AllSigned

  - id: downgrade-powershell
    name: Starts PowerShell version 2
    description: That version has no script logging and no antimalware scan.
    severity: high
    attack: [T1562.010]
    match:
      command: powershell
      with: -version 2|-v 2|-ve 2
    must_match: powershell -version 2 -c Get-Date
    must_not_match: powershell -version 5 -c Get-Date

  - id: safe-mode-boot
    name: Sets the next boot to safe mode
    description: Security products do not start there, which ransomware relies on.
    severity: high
    attack: [T1562.009]
    match:
      any:
        - command: bcdedit
          with: [/set, safeboot]
        - registry: control\safeboot
    must_match: bcdedit /set safeboot minimal
    must_not_match: bcdedit /deletevalue safeboot

  - id: disable-driver-signing
    name: Lets unsigned drivers load
    description: An unsigned driver can hide anything from the system.
    severity: high
    attack: [T1553.006]
    match:
      command: bcdedit
      with: testsigning on|nointegritychecks on|disable_integrity_checks
    must_match: bcdedit /set testsigning on
    must_not_match: bcdedit /set testsigning off

  - id: trust-root-certificate
    name: Adds a trusted root certificate
    description: Its owner can then sign code and read TLS traffic unnoticed.
    severity: medium
    attack: [T1553.004]
    match:
      any:
        - command: certutil
          with: [-addstore, root]
        - command: import-certificate|move-item
          with: cert:*root
        - all:
            - type: x509store
              with: root
            - method: add
    must_match: certutil -addstore root a.cer
    must_not_match: certutil -store root

  - id: remove-web-mark
    name: Removes the mark of the web from a file, or opens a disk image
    description: Windows then no longer warns that the file was downloaded.
    severity: low
    attack: [T1553.005]
    match:
      any:
        - command: unblock-file|mount-diskimage
        - command: remove-item|clear-content
          with: zone.identifier
    must_match: Unblock-File a.zip
    must_not_match: Get-Item a.zip

  - id: ignore-tls-errors
    name: Accepts any TLS certificate
    description: Implants do this to reach servers with self-made certificates.
    severity: low
    attack: [T1573]
    match:
      property: servercertificatevalidationcallback|certificatepolicy
    must_match: '[Net.ServicePointManager]::ServerCertificateValidationCallback = { $true }'
    must_not_match: '[Net.ServicePointManager]::SecurityProtocol = ''Tls12'''

  - id: set-registry-value
    name: Changes the registry
    description: Most settings of Windows live there, its defences too.
    severity: info
    attack: [T1112]
    match:
      any:
        - command: reg
          with: add|delete|import
        - command: set-itemproperty|new-itemproperty|new-item|set-item|remove-itemproperty
          with: hklm|hkcu|hkcr|hku|registry::*
        - method: registry::setvalue
    must_match: reg add HKCU\Software\Example /v a /d 1
    must_not_match: reg query HKCU\Software\Example

  - id: mshta-remote
    name: Runs remote or inline script through mshta
    description: A signed Windows program runs the script outside the browser's protections.
    severity: critical
    attack: [T1218.005]
    replaces: [mshta-local]
    match:
      command: mshta
      with: http://*|https://*|ftp://*|\\*|javascript:*|vbscript:*|about:*
    must_match: mshta https://files.example/a.hta
    must_not_match: mshta C:\Tools\a.hta

  - id: mshta-local
    name: Runs an HTML application
    description: Its script runs with the user's full rights.
    severity: medium
    attack: [T1218.005]
    match:
      any:
        - command: mshta
          with: '*.hta'
        - command: start-process|invoke-item
          with: '*.hta'
    must_match: mshta C:\Tools\a.hta
    must_not_match: Get-Item a.hta

  - id: regsvr32-scriptlet
    name: Runs a scriptlet through regsvr32
    description: A signed Windows program fetches and runs the script, which passes many allow-lists.
    severity: critical
    attack: [T1218.010]
    replaces: [regsvr32-dll]
    match:
      command: regsvr32
      with: scrobj*|http://*|https://*|ftp://*|*.sct
    must_match: regsvr32 /s /i:https://files.example/a.sct scrobj.dll
    must_not_match: regsvr32 /s a.dll

  - id: regsvr32-dll
    name: Loads a DLL through regsvr32
    description: The DLL's code runs inside a signed Windows program.
    severity: low
    attack: [T1218.010]
    match:
      command: regsvr32
      with: '*.*'
    must_match: regsvr32 /s a.dll
    must_not_match: Get-Command regsvr32

  - id: rundll32-script
    name: Runs script through rundll32
    description: No ordinary software passes script to rundll32.
    severity: critical
    attack: [T1218.011]
    replaces: [rundll32-dll]
    match:
      command: rundll32
      with: javascript:*|vbscript:*|runhtmlapplication
    must_match: rundll32 javascript:"a"
    must_not_match: rundll32 printui.dll,PrintUIEntry

  - id: rundll32-proxy
    name: Starts other code through one of Windows' own DLLs
    description: These exported functions make a trusted DLL start any program or script.
    severity: high
    attack: [T1218.011]
    replaces: [rundll32-dll]
    match:
      command: rundll32
      with:
        - [launchinfsection, registerocx, fileprotocolhandler, routethecall, launchapplication, shellexec_rundll,
          openurl, installscreensaver, shellexec_rundlla]
    must_match: rundll32 zipfldr.dll,RouteTheCall notepad.exe
    must_not_match: rundll32 printui.dll,PrintUIEntry

  - id: rundll32-dll
    name: Loads a DLL through rundll32
    description: The DLL's code runs inside a signed Windows program.
    severity: low
    attack: [T1218.011]
    match:
      command: rundll32
      with: '*,*|*.dll'
    must_match: rundll32 a.dll,Start
    must_not_match: rundll32.exe

  - id: dotnet-utility-proxy
    name: Runs an assembly through a .NET utility
    description: InstallUtil, RegAsm and RegSvcs are signed, and run code in the file that they are given.
    severity: medium
    attack: [T1218.004]
    match:
      command: installutil|regasm|regsvcs
      with: '*.dll|*.exe|/u'
    must_match: InstallUtil.exe /U a.dll
    must_not_match: Get-Item InstallUtil.exe

  - id: signed-program-proxy
    name: Starts code through a signed Windows program that is seldom used so
    description: The code then passes allow-lists, under a trusted name.
    severity: high
    attack: [T1218]
    match:
      any:
        - command: cmstp
          with: '*.inf|/s|/au'
        - command: odbcconf
          with: regsvr|*.rsp
        - command: hh
          with: http://*|https://*|ftp://*
        - command: [infdefaultinstall, syncappvpublishingserver, presentationhost, protocolhandler, remotefxvgpudisablement,
            provlaunch]
          with: '*.*|*;*'
        - command: wuauclt
          with: /updatedeploymentprovider
        - command: verclsid
          with: [/c, /s]
        - command: microsoft.workflow.compiler|rasautou|ttdinject|mavinject
          with: '*.*'
    must_match: cmstp /s a.inf
    must_not_match: Get-Item a.inf

  - id: open-help-or-applet
    name: Opens a help file, control panel item or console file
    description: Each of these formats can hold code.
    severity: low
    attack: [T1218.001]
    match:
      any:
        - command: hh
          with: '*.chm'
        - command: control
          with: '*.cpl|*.dll'
        - command: mmc
          with: '*.msc'
    must_match: hh.exe a.chm
    must_not_match: Get-Item a.chm

  - id: signed-script-proxy
    name: Starts code through one of Windows' signed scripts
    description: The code then passes allow-lists, under a trusted name.
    severity: high
    attack: [T1216]
    match:
      any:
        - uses: pubprn.vbs
          with: script:*
        - uses: [syncappvpublishingserver.vbs, manage-bde.wsf, cl_invocation.ps1, cl_mutexverifiers.ps1]
    must_match: cscript pubprn.vbs localhost script:https://files.example/a.sct
    must_not_match: cscript prnmngr.vbs -l

  - id: developer-tool-proxy
    name: Runs a project file through MSBuild
    description: A project can hold code that the signed build tool runs.
    severity: low
    attack: [T1127.001]
    match:
      command: msbuild
      with: '*.xml|*.csproj|*.proj|*.txt'
    must_match: msbuild a.csproj
    must_not_match: msbuild /version

  - id: xsl-script
    name: Runs script from a style sheet
    description: WMIC and msxsl run the script in a style sheet, which can be remote.
    severity: high
    attack: [T1220]
    match:
      any:
        - command: wmic
          with: /format*http*|/format*.xsl
        - command: msxsl
    must_match: wmic os get /format:"https://files.example/a.xsl"
    must_not_match: wmic os get /format:list

  - id: indirect-command
    name: Starts a program through another that is not a shell
    description: This avoids rules that watch cmd and PowerShell.
    severity: medium
    attack: [T1202]
    match:
      any:
        - command: pcalua
          with: -a
        - command: forfiles
          with: /c
        - command: conhost
          with: --headless|*.exe
        - command: scriptrunner
          with: -appvscript
    must_match: pcalua -a notepad.exe
    must_not_match: forfiles /p C:\Logs

  - id: load-assembly-from-memory
    name: Loads a .NET program from memory
    description: The program is never a file, so file scanners do not see it.
    severity: high
    attack: [T1620]
    match:
      any:
        - method: assembly::load
          from: [frombase64string, invoke-webrequest, invoke-restmethod, downloadstring, downloaddata, downloadstringtaskasync,
            downloaddatataskasync, openread, getresponse, getstringasync, responsetext, responsebody, toarray, transformfinalblock,
            get-itemproperty]
        - method: assembly::load|load
          with: <bytes>
    must_match: '[Reflection.Assembly]::Load([Convert]::FromBase64String($data))'
    must_not_match: '[Reflection.Assembly]::Load(''System.Drawing'')'

  - id: compressed-code
    name: Holds compressed code or text
    description: Compression hides the content from anything that reads only the surface.
    severity: medium
    attack: [T1027.015, T1140]
    match:
      layer: gzip|deflate
    must_match: $a = 'H4sIAAAAAAACA3NPLdF1SSxJBQDllP4dCAAAAA=='
    must_not_match: $a = 'plain words'

  - id: obfuscated-code
    name: Runs code that it first decodes or pieces together
    description: Ordinary scripts have no need to hide what they run.
    severity: medium
    attack: [T1027.010, T1140]
    replaces: [run-text-as-code]
    match:
      all:
        - run: '*'
        - layer: base64|gzip|deflate|character-codes|hexadecimal|format
    must_match: iex ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('R2V0LURhdGU=')))
    must_not_match: iex 'Get-Date'

  - id: decode-base64
    name: Decodes base64
    description: Base64 carries keys and files, and also hides code.
    severity: info
    attack: [T1140]
    match:
      method: frombase64string
    must_match: '[Convert]::FromBase64String($text)'
    must_not_match: '[Convert]::ToInt32($text)'

  - id: certutil-decode
    name: Decodes or encodes a file with certutil
    description: A program can be brought in as text, and turned back by a signed Windows tool.
    severity: medium
    attack: [T1140]
    match:
      command: certutil
      with: -decode|-decodehex|-encode
    must_match: certutil -decode a.txt a.bin
    must_not_match: certutil -hashfile a.bin

  - id: hide-file
    name: Hides a file or folder
    description: Users do not see it in Explorer.
    severity: low
    attack: [T1564.001]
    match:
      any:
        - command: attrib
          with: +h|+s
        - property: attributes
          with: hidden
        - registry: explorer\advanced
          with: hidden|showsuperhidden
    must_match: attrib +h a.txt
    must_not_match: attrib -r a.txt

  - id: hide-account
    name: Hides an account from the logon screen
    description: A hidden account is a back door that nobody notices.
    severity: high
    attack: [T1564.002]
    match:
      any:
        - registry: specialaccounts\userlist
        - command: net|net1
          with: [user *$, /add]
    must_match: reg add "HKLM\Software\Microsoft\Windows NT\CurrentVersion\Winlogon\SpecialAccounts\UserList" /v a
      /d 0
    must_not_match: net user example /add

  - id: hide-window
    name: Starts a program with its window hidden
    description: The user sees nothing of it.
    severity: info
    attack: [T1564.003]
    match:
      any:
        - command: start-process
          with: -windowstyle hidden
        - uses: --headless
    must_match: Start-Process notepad -WindowStyle Hidden
    must_not_match: Start-Process notepad

  - id: alternate-data-stream
    name: Writes to or runs from an alternate data stream
    description: Data in a stream does not show in the file's size or in a listing.
    severity: medium
    attack: [T1564.004]
    match:
      any:
        - command: set-content|add-content
          with: -stream
          without: zone.identifier
        - uses: '*.txt:*.exe|*.txt:*.ps1|*.txt:*.dll|*.txt:*.vbs|*.log:*.exe|::$index_allocation'
          without: http*|c:\*c:\*
    must_match: Set-Content a.txt -Stream note -Value 1
    must_not_match: Set-Content a.txt -Value 1

  - id: hide-service-or-task
    name: Hides a service or task by changing its permissions
    description: It keeps running, and is missing from every list.
    severity: high
    attack: [T1564]
    match:
      any:
        - command: sc
          with: [sdset, d;;*]
        - command: reg|remove-itemproperty
          with: [taskcache\tree, sd|index]
          without: query
    must_match: sc.exe sdset Example "D:(D;;DCLC;;;IU)"
    must_not_match: sc.exe sdshow Example

  - id: masquerade-system-program
    name: Copies a shell or system tool under another name, or something under a system name
    description: Rules that go by a program's name then miss it.
    severity: high
    attack: [T1036.003]
    match:
      command: copy-item|copy|xcopy|robocopy|move-item|move
      with:
        - [system32\cmd.exe *.*, powershell.exe *.*, system32\rundll32.exe *.*, system32\certutil.exe *.*, system32\wscript.exe
            *.*, system32\cscript.exe *.*, system32\mshta.exe *.*, '*.* *\svchost.exe', '*.* *\lsass.exe', '*.* *\lsm.exe',
          '*.* *\csrss.exe', '*.* *\taskhostw.exe']
    must_match: copy C:\Windows\System32\cmd.exe C:\Temp\a.exe
    must_not_match: copy a.exe C:\Temp\b.exe

  - id: double-extension
    name: Uses a program that is named like a document
    description: The name is made to be opened by mistake.
    severity: high
    attack: [T1036.007]
    match:
      uses: ['*.pdf.exe', '*.docx.exe', '*.doc.exe', '*.xlsx.exe', '*.xls.exe', '*.jpg.exe', '*.png.exe', '*.txt.exe',
        '*.pdf.vbs', '*.doc.vbs', '*.docx.vbs', '*.pdf.js', '*.pdf.ps1', '*.pdf.scr', '*.pdf.bat']
    must_match: Start-Process report.pdf.exe
    must_not_match: Start-Process report.pdf

  - id: change-permissions
    name: Changes who owns or may use a file
    description: This can open protected files, or lock their owners out.
    severity: low
    attack: [T1222.001]
    match:
      any:
        - command: icacls|cacls|xcacls
          with: /grant*|/deny|/setowner|/reset|/g|/p|/inheritance*
        - command: takeown|set-acl
        - command: attrib
          with: -r
        - command: fsutil
          with: symlinkevaluation
    must_match: icacls C:\Data /grant Everyone:F
    must_not_match: icacls C:\Data

  - id: detect-sandbox
    name: Checks whether it runs in a virtual machine or under a debugger
    description: Malware does this to stay quiet while it is being analysed.
    severity: medium
    attack: [T1497.001]
    match:
      any:
        - uses: [msacpi_thermalzonetemperature, isdebuggerpresent, checkremotedebuggerpresent, sbiedll*]
        - command: get-process|get-service|tasklist
          with: vboxservice|vboxtray|wireshark|procmon|x64dbg|ollydbg
    must_match: Get-Process vboxservice
    must_not_match: Get-Process notepad

  - id: raw-disk-access
    name: Opens a disk or volume directly
    description: This reads locked files and passes file permissions and monitoring.
    severity: high
    attack: [T1006]
    match:
      any:
        - type: filestream
          with: \\.\*
        - uses: createfile*
          with: '\\.\physicaldrive*|\\.\c:'
        - command: invoke-ninjacopy
    must_match: New-Object IO.FileStream '\\.\C:', 'Open'
    must_not_match: New-Object IO.FileStream 'C:\a.txt', 'Open'

  - id: rogue-domain-controller
    name: Registers a false domain controller
    description: Changes that it pushes to the directory are not logged.
    severity: critical
    attack: [T1207]
    match:
      uses: lsadump::dcshadow
    must_match: tool.exe lsadump::dcshadow
    must_not_match: Write-Host 'lsadump::dcshadow'

  - id: change-defender-setting
    name: Changes a setting of Microsoft Defender or another guard
    description: Each such change can narrow what is scanned or reported.
    severity: low
    attack: [T1562.001]
    match:
      any:
        - command: set-mppreference|remove-mppreference|set-processmitigation
        - registry: windows defender|windows advanced threat protection|securityhealth*
    must_match: Set-MpPreference -ScanScheduleDay 1
    must_not_match: Get-MpPreference

  - id: policy-restriction
    name: Sets a policy that takes something from the user's desktop
    description: Malware hides Run, the control panel or the log-off button, so that it is harder to remove.
    severity: low
    attack: [T1112]
    match:
      registry: policies\explorer|policies\system
    must_match: reg add HKCU\Software\Microsoft\Windows\CurrentVersion\Policies\Explorer /v NoRun /d 1
    must_not_match: reg query HKCU\Software\Microsoft\Windows\CurrentVersion\Policies\Explorer

  - id: encode-base64
    name: Encodes data as base64
    description: Commands and stolen data are encoded before they are passed on.
    severity: info
    attack: [T1027.013]
    match:
      method: tobase64string
    must_match: '[Convert]::ToBase64String($bytes)'
    must_not_match: '[Convert]::ToString(1)'

  - id: hidden-virtual-machine
    name: Creates and starts a virtual machine
    description: Code inside it is out of sight of the host's security products.
    severity: medium
    attack: [T1564.006]
    match:
      any:
        - command: vboxmanage
          with: createvm|startvm
        - command: qemu-system*
    must_match: VBoxManage startvm Example
    must_not_match: VBoxManage list vms

  - id: change-service-program
    name: Points an existing service at another program
    description: That program then runs with the service's rights.
    severity: medium
    attack: [T1574.011]
    match:
      any:
        - command: sc
          with: [config, binpath*]
        - registry: currentcontrolset\services
          with: imagepath
    must_match: sc.exe config Example binPath= C:\b.exe
    must_not_match: sc.exe config Example start= auto

  - id: unprotect-lsass
    name: Turns off the protection of LSASS
    description: Its passwords and hashes can then be read after the next boot.
    severity: high
    attack: [T1562.001, T1003.001]
    match:
      registry: runasppl
      with: '0'
    must_match: reg add HKLM\System\CurrentControlSet\Control\Lsa /v RunAsPPL /d 0
    must_not_match: reg add HKLM\System\CurrentControlSet\Control\Lsa /v RunAsPPL /d 1

  - id: dotnet-utility-silent
    name: Runs an assembly through InstallUtil with its logging off
    description: With these switches the tool is used only to run the assembly's code.
    severity: high
    attack: [T1218.004]
    replaces: [dotnet-utility-proxy]
    match:
      command: installutil
      with: [/logtoconsole false, /u]
    must_match: InstallUtil /LogToConsole=false /U a.dll
    must_not_match: InstallUtil /U a.dll

  - id: load-dll-from-share
    name: Loads a DLL straight from a web folder or an address
    description: The code is never on the host's disk.
    severity: high
    attack: [T1218.011, T1105]
    match:
      command: rundll32|regsvr32
      with: \\*@*|davwwwroot|\\1*.*.*.*\*|\\2*.*.*.*\*
      without: davsetcookie
    must_match: rundll32 \\files.example@80\a.dll,Start
    must_not_match: rundll32 C:\Tools\a.dll,Start

  - id: diagnostic-tool-injection
    name: Passes a command to the Windows diagnostic tool
    description: This is how the Follina flaw runs code from a document.
    severity: critical
    attack: [T1203]
    match:
      uses: it_browseforfile*|it_rebrowseforfile*
    must_match: msdt /id PCWDiagnostic /param IT_BrowseForFile=a
    must_not_match: msdt /id PCWDiagnostic

  - id: code-under-false-ending
    name: Runs a script or library that is named as a document or picture
    description: The false ending gets it past filters and people.
    severity: high
    attack: [T1036.008]
    replaces: [rundll32-dll, run-script-host]
    match:
      any:
        - command: rundll32
          with: ['*.jpg,*|*.png,*|*.gif,*|*.bmp,*|*.txt,*|*.log,*|*.pdf,*|*.dat,*|*.ico,*']
          without: '*.dll'
        - command: regsvr32
          with: '*.jpg|*.png|*.gif|*.bmp|*.txt|*.log|*.pdf|*.dat|*.ico'
        - command: wscript|cscript
          with: ['*e:vbs*|*e:jscript*', '*.jpg|*.png|*.gif|*.txt|*.log|*.pdf|*.dat|*.ico|*.tmp']
    must_match: ['rundll32 C:\Temp\a.png,Start', wscript //e:vbscript a.txt]
    must_not_match: ['rundll32 shimgvw.dll,ImageView_Fullscreen a.png', cscript a.vbs a.txt]
