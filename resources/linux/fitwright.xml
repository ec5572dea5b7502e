<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-fitwright">
    <comment>Fitwright project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="fitwright"/>
    <glob pattern="*.fitwright"/>
  </mime-type>
  <mime-type type="application/x-stata-dta">
    <comment>Stata data</comment>
    <glob pattern="*.dta"/>
  </mime-type>
  <mime-type type="application/x-sas-data">
    <comment>SAS data</comment>
    <glob pattern="*.sas7bdat"/>
  </mime-type>
  <mime-type type="application/x-sas-xport">
    <comment>SAS transport file</comment>
    <glob pattern="*.xpt"/>
  </mime-type>
  <mime-type type="application/x-graphpad-prism">
    <comment>Prism project</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.prism"/>
  </mime-type>
  <mime-type type="application/x-graphpad-prism-pzfx">
    <comment>Prism XML project</comment>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.pzfx"/>
  </mime-type>
</mime-info>
