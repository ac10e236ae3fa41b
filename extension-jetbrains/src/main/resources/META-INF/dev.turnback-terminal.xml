<idea-plugin>
  <extensions defaultExtensionNs="com.intellij">
    <projectService serviceInterface="dev.turnback.ide.TerminalTabs" serviceImplementation="dev.turnback.ide.ToolWindowTerminal"/>
  </extensions>
</idea-plugin>
