<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-fitwright">
    <comment>Fitwright project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="fitwright"/>
    <glob pattern="*.fitwright"/>
  </mime-type>
</mime-info>
