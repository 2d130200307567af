<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "http://cobertura.sourceforge.net/xml/coverage-04.dtd">
<coverage lines-valid="19" lines-covered="13" line-rate="0.6842" branches-valid="3" branches-covered="1" branch-rate="0.3333" timestamp="1798220028646" complexity="0" version="0.1">
  <sources>
    <source>/srv/ci/project</source>
  </sources>
  <packages>
    <package name="project" line-rate="1" branch-rate="1">
      <classes>
        <class name="main.js" filename="main.js" line-rate="1" branch-rate="1">
          <methods>
          </methods>
          <lines>
            <line number="1" hits="1" branch="false"/>
            <line number="3" hits="1" branch="false"/>
            <line number="4" hits="1" branch="false"/>
          </lines>
        </class>
      </classes>
    </package>
    <package name="project.lib" line-rate="0.625" branch-rate="0.3333">
      <classes>
        <class name="cart.js" filename="lib/cart.js" line-rate="0.625" branch-rate="0.3333">
          <methods>
            <method name="(anonymous_0)" hits="1" signature="()V">
              <lines>
                <line number="3" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_1)" hits="1" signature="()V">
              <lines>
                <line number="7" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_2)" hits="2" signature="()V">
              <lines>
                <line number="11" hits="2"/>
              </lines>
            </method>
            <method name="(anonymous_3)" hits="0" signature="()V">
              <lines>
                <line number="14" hits="0"/>
              </lines>
            </method>
            <method name="(anonymous_4)" hits="0" signature="()V">
              <lines>
                <line number="18" hits="0"/>
              </lines>
            </method>
            <method name="refund" hits="0" signature="()V">
              <lines>
                <line number="23" hits="0"/>
              </lines>
            </method>
            <method name="(anonymous_6)" hits="1" signature="()V">
              <lines>
                <line number="27" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_7)" hits="0" signature="()V">
              <lines>
                <line number="28" hits="0"/>
              </lines>
            </method>
            <method name="(anonymous_8)" hits="1" signature="()V">
              <lines>
                <line number="29" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_9)" hits="0" signature="()V">
              <lines>
                <line number="31" hits="0"/>
              </lines>
            </method>
            <method name="(anonymous_10)" hits="0" signature="()V">
              <lines>
                <line number="34" hits="0"/>
              </lines>
            </method>
            <method name="reset" hits="1" signature="()V">
              <lines>
                <line number="40" hits="1"/>
              </lines>
            </method>
          </methods>
          <lines>
            <line number="4" hits="1" branch="false"/>
            <line number="8" hits="1" branch="true" condition-coverage="50% (1/2)"/>
            <line number="9" hits="0" branch="false"/>
            <line number="11" hits="2" branch="false"/>
            <line number="15" hits="0" branch="false"/>
            <line number="19" hits="0" branch="false"/>
            <line number="24" hits="0" branch="false"/>
            <line number="27" hits="1" branch="false"/>
            <line number="28" hits="1" branch="false"/>
            <line number="29" hits="1" branch="false"/>
            <line number="30" hits="1" branch="false"/>
            <line number="31" hits="1" branch="false"/>
            <line number="32" hits="0" branch="false"/>
            <line number="34" hits="1" branch="false"/>
            <line number="37" hits="0" branch="false"/>
            <line number="42" hits="1" branch="false"/>
          </lines>
        </class>
      </classes>
    </package>
  </packages>
</coverage>
